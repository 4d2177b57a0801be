"""Relay's passes. Building optimizes a function whatever passes it has been through."""

# ruff: noqa: F401

from tvm.compat._relay.transform.passes import FunctionPass, InferType, function_pass
from tvm.compat._relay.transform.simplification import *  # noqa: F403
from tvm.compat._relay.transform.speed import *  # noqa: F403
from tvm.transform import PassContext, Sequential, module_pass

__all__ = [name for name in dir() if not name.startswith("_")]
