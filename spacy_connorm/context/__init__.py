"""Whether the patient has what a mention names."""

from .assessor import Assessment, Assessor
from .cues import Cues, read_cues
from .marks import Target

__all__ = ["Assessment", "Assessor", "Cues", "Target", "read_cues"]
