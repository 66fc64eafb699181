"""What a note says of a mention: its status and its attributes."""

from .assessor import Assessment, Assessor
from .marks import Target

__all__ = ["Assessment", "Assessor", "Target"]
