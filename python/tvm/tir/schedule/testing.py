"""Checks for tests of schedules."""

import json
from typing import Any

from tvm import tir
from tvm._compiler import PrimFunc
from tvm.ir import IRModule, assert_structural_equal
from tvm.tir.schedule import Schedule, Trace

__all__ = ["verify_trace_roundtrip"]


def verify_trace_roundtrip(
    sch: Schedule, mod: PrimFunc | IRModule, *, debug_mask: Any = "all", text_format: Any = "json"
) -> Schedule:
    """Replays the trace on `mod` from its "json" or "python" text, or from each of a list of them.

    Raises unless that gives the same module and the same trace. Returns the new schedule.
    """
    for form in [text_format] if isinstance(text_format, str) else text_format:
        again = Schedule(mod)
        if form == "json":
            Trace.apply_json_to_schedule(json.loads(json.dumps(sch.trace.as_json())), again)
        elif form == "python":
            exec(str(sch.trace), {"sch": again, "T": tir})
        else:
            raise ValueError(f'text_format must be "json" or "python", not {form!r}')
        assert_structural_equal(again.mod, sch.mod)
        if again.trace.as_python() != sch.trace.as_python():
            raise AssertionError(f"the trace\n{sch.trace}\nwas replayed as\n{again.trace}")
    return again
