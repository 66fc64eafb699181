"""From candidate lists to links, and the training of what decides."""

from .cross_encoder import Ranker
from .decision import Decision
from .editor import Editor
from .evidence_decision import EvidenceDecision
from .link import Link
from .linker import Linker
from .loss import ListwiseLoss
from .score_decisions import ScoreDecision, ThresholdDecision
from .trainer import Trainer
from .tuning import EncoderTuning

__all__ = [
    "Decision",
    "Editor",
    "EncoderTuning",
    "EvidenceDecision",
    "Link",
    "Linker",
    "ListwiseLoss",
    "Ranker",
    "ScoreDecision",
    "ThresholdDecision",
    "Trainer",
]
