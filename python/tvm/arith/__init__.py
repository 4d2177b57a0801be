"""Reasoning about integer expressions."""

from tvm.arith._analyzer import Analyzer, ProofStrength
from tvm.arith._sets import ConstIntBound, IntervalSet, IntSet, ModularSet

__all__ = ["Analyzer", "ConstIntBound", "IntSet", "IntervalSet", "ModularSet", "ProofStrength"]
