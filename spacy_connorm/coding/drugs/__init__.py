"""Drug names in RxNorm's form: ingredients, brands and products."""

from .coder import Drugs

__all__ = ["Drugs"]
