"""Networks with random weights, and short ways to run a pass, for users' tests."""

from typing import Any

import tvm
from tvm.compat._relay.expr import Function
from tvm.compat._relay.testing import init, layers, mlp, mobilenet, resnet
from tvm.compat._relay.testing.init import create_workload
from tvm.compat._relay.transform import InferType
from tvm.testing import enabled_targets

__all__ = [
    "create_workload",
    "enabled_targets",
    "init",
    "layers",
    "mlp",
    "mobilenet",
    "resnet",
    "run_infer_type",
    "run_opt_pass",
]


def run_opt_pass(expr: Any, opt_pass: tvm.transform.Pass) -> Any:
    """The expression after the pass."""
    main = opt_pass(InferType()(tvm.IRModule.from_expr(expr)))["main"]
    return main if isinstance(expr, Function) else main.body


def run_infer_type(expr: Any) -> Any:
    """The expression, once its types have been checked."""
    return run_opt_pass(expr, InferType())
