"""Apache TVM's names for its rules for CPUs."""

from tvm.dlight._rules import DefaultRule

__all__ = ["GEMV", "Reduction"]

GEMV = Reduction = DefaultRule
