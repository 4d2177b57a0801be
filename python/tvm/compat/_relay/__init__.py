"""Relay, up to 0.19. Its expressions only record calls, and become Relax when types are needed."""

# ruff: noqa: F401

from tvm.compat._relay import analysis, frontend, image, nn, transform
from tvm.compat._relay import building as build_module
from tvm.compat._relay.building import build, create_executor
from tvm.compat._relay.elementwise import *  # noqa: F403
from tvm.compat._relay.expr import *  # noqa: F403
from tvm.compat._relay.movement import *  # noqa: F403
from tvm.compat._relay.reduction import *  # noqa: F403
from tvm.compat._relay.ty import Any, TensorType, TupleType
from tvm.runtime import load_param_dict, save_param_dict

__all__ = [name for name in dir() if not name.startswith("_")]
