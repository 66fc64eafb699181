"""ICD-10-CM, coded as a coder does it. docs/icd10cm.md has the rules."""

from .conventions import Icd10cm

__all__ = ["Icd10cm"]
