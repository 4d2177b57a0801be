"""Hints on how to compute a value. The compiler decides that, so each gives the value."""

from tvm.compat._relay.op.definition import operator

__all__ = ["checkpoint", "stop_fusion"]

checkpoint = operator("annotation.checkpoint")(lambda data: data)
stop_fusion = operator("annotation.stop_fusion")(lambda data: data)
