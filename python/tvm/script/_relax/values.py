"""The functions of `R` that make a value without an operator, and those that mark a statement."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np

from tvm import ir, relax, runtime
from tvm.error import InvalidInputError
from tvm.relax._expr import as_expr
from tvm.relax._te_call import TeCall
from tvm.relax.op._kernel_calls import carrying_call
from tvm.relax.struct_info import StructInfo, dtype_name
from tvm.script._relax import annotations


def const(value: Any, dtype: Any = None, shape: Any = None) -> relax.Constant:
    """As `relax.const`. With a shape, the value is the bytes in base 64, as they are printed."""
    if value is ...:
        raise InvalidInputError("this constant was shown without its data, which script() has")
    if shape is None:
        return relax.const(value, dtype)
    element = runtime.empty([0], dtype_name(dtype)).numpy().dtype
    data = base64.b64decode(value, validate=True)
    return relax.const(np.frombuffer(data, element).reshape(shape))


def shape(value: Any) -> relax.ShapeExpr:
    return relax.ShapeExpr(annotations.dimensions(value))


def make_tuple(*fields: Any) -> relax.Tuple:
    return relax.Tuple(fields)


def call(op: Any, args: Any, attrs: Any = None, sinfo_args: Any = None) -> relax.Call:
    """Any call at all. A string names an operator."""
    callee = op if isinstance(op, relax.Expr) else ir.Op.get(op)
    return relax.Call(callee, args, attrs, sinfo_args)


def emit_te(func: Any, *args: Any, **kwargs: Any) -> relax.Call:
    """What a te function computes, given te tensors for Relax's."""
    traced = TeCall(func, args, kwargs)
    return carrying_call(traced.kernel, traced.name, traced.call(ir.GlobalVar(traced.name)))


@dataclass(frozen=True)
class Cast:
    _value: relax.Expr
    _pattern: StructInfo


def match_cast(value: Any, struct_info: Any = None, *, ty: Any = None) -> Cast:
    """Checks the value when the program runs, and binds the new sizes. It must be assigned."""
    return Cast(as_expr(value), annotations.read(struct_info or ty))


class Dataflow:
    """`with R.dataflow():` opens a block without effects."""


def output(*variables: Any) -> None:
    """Names the variables that outlast a dataflow block."""
    raise InvalidInputError("R.output must be the last statement of a `with R.dataflow():`")
