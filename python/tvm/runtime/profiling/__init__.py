"""What `VirtualMachine.profile` gives."""

from tvm.runtime.profiling._metrics import Count, Duration, Percent, Ratio
from tvm.runtime.profiling._report import Report

__all__ = ["Count", "Duration", "Percent", "Ratio", "Report"]
