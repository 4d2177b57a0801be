"""Descriptions of the machine that will run the code."""

from tvm.target._target import Target, TargetKind, list_tags

__all__ = ["Target", "TargetKind", "list_tags"]
