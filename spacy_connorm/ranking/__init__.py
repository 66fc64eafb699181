"""From candidate lists to links, and the training of what decides."""

from .cross_encoder import Ranker
from .decision import Decision
from .link import Link
from .linker import Linker
from .loss import ListwiseLoss
from .trainer import Trainer

__all__ = ["Decision", "Link", "Linker", "ListwiseLoss", "Ranker", "Trainer"]
