"""From candidate lists to verdicts."""

from .decision import Decision
from .evidence_decision import EvidenceDecision
from .loss import ListwiseLoss
from .ranker import Ranker

__all__ = ["Decision", "EvidenceDecision", "ListwiseLoss", "Ranker"]
