"""The rows of the table for Relay, and for the topi of its time."""

from collections.abc import Callable
from typing import Any

import tvm
from tvm.compat._entries import Entry, Missing, Wrapped

_RELAY, _TOPI = "tvm.compat._relay", "tvm.compat._topi"
_NO_TEXT = Missing("Build the function with relay's Python functions")
_NO_GRADIENT = Missing("Train in PyTorch, and import the model")
_QUANTIZE_ONNX = Missing("Quantize the ONNX model, and import that")
_TARGETS = "adreno arm_cpu bifrost cuda generic gpu hls intel_graphics mali rocm x86".split()

ROWS: dict[str, dict[str, Entry]] = {
    "tvm.ir:GlobalVar": {"__call__": Wrapped(f"{__name__}:call_by_name")},
    "tvm.runtime.vm:VirtualMachine": {
        "invoke": f"{_RELAY}.vm:invoke",
        "run": f"{_RELAY}.vm:run",
    },
    "tvm.topi": {
        **dict.fromkeys(_TARGETS, _TOPI),
        "get_const_tuple": "tvm.topi.utils:get_const_tuple",
        "ndarray_size": "tvm.topi:tensor_size",
        "util": "tvm.topi.utils",
    },
    "tvm.topi.image": {},
    "tvm.topi.nn": {"util": "tvm.topi.nn.utils"},
    "tvm.topi.testing": {
        **{
            f"get_{kind}_schedule": f"{_TOPI}:schedule_for"
            for kind in ("broadcast", "elemwise", "injective", "reduce")
        },
        "compare_numpy_tvm": f"{_TOPI}:compare_numpy_tvm",
        "dispatch": f"{_TOPI}:dispatch",
        "get_conv2d_nchw_implement": f"{_TOPI}:conv2d_nchw_implement",
    },
    _RELAY: {
        "image": f"{_RELAY}.op.image",
        "nn": f"{_RELAY}.op.nn",
        "dataflow_pattern": Missing("Match calls in a relay.ExprMutator"),
        "fromtext": _NO_TEXT,
        "parse": _NO_TEXT,
        "prelude": Missing("Lists and loops need Relax"),
        "qnn": _QUANTIZE_ONNX,
        "quantize": _QUANTIZE_ONNX,
    },
    f"{_RELAY}.analysis": {},
    f"{_RELAY}.op.image": {},
    f"{_RELAY}.op.nn": {},
    f"{_RELAY}.testing": {"check_grad": _NO_GRADIENT},
    f"{_RELAY}.transform": {"gradient": _NO_GRADIENT, "transform": f"{_RELAY}.transform"},
}


def call_by_name(ours: Callable[..., Any], name: Any, *args: Any) -> Any:
    """A module gives one kind of name for the functions of both Relay and Relax."""
    is_relay = any(hasattr(each, "_as_function") for each in (name._struct_info, *args))
    return tvm.relay.Call(name, args) if is_relay else ours(name, *args)
