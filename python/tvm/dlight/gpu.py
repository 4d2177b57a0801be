"""Apache TVM's names for its rules for GPUs."""

from tvm.dlight._rules import DefaultRule

__all__ = [
    "GEMV",
    "Fallback",
    "GeneralReduction",
    "LowBatchGEMV",
    "Matmul",
    "RMSNorm",
    "Reduction",
    "Transpose",
]

Fallback = GEMV = GeneralReduction = Matmul = Reduction = RMSNorm = Transpose = DefaultRule


class LowBatchGEMV(DefaultRule):
    def __init__(self, bucket: int = 4) -> None:
        """The default kernels choose their own number of rows, which changes no result."""
