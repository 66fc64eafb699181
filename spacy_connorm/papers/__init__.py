"""The models of Xu, Zhang & Bethard 2020 and of Luo, Sun & Rumshisky 2019."""

from . import decisions, luo_network, luo_pattern_stage, sieve, xu_classifier

__all__ = ["decisions", "luo_network", "luo_pattern_stage", "sieve", "xu_classifier"]
