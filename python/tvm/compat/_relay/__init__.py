"""Relay, up to 0.19. Its expressions only record calls, and become Relax when types are needed."""

# ruff: noqa: F401

from tvm.compat._relay import analysis, backend, build_module, frontend, op, transform, vm
from tvm.compat._relay.build_module import build, create_executor
from tvm.compat._relay.expr import *  # noqa: F403
from tvm.compat._relay.expr_functor import ExprFunctor, ExprMutator, ExprVisitor
from tvm.compat._relay.op import *  # noqa: F403
from tvm.compat._relay.op import annotation, image, nn, vision
from tvm.compat._relay.scope_builder import ScopeBuilder
from tvm.compat._relay.ty import *  # noqa: F403
from tvm.runtime import load_param_dict, save_param_dict

__all__ = [name for name in dir() if not name.startswith("_")]
