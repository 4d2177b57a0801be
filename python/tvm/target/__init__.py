"""Descriptions of the machine that will run the code."""

from tvm.target._target import Target, TargetKind

__all__ = ["Target", "TargetKind"]
