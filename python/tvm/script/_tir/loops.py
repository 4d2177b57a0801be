"""Loops, and the threads of a GPU."""

from collections.abc import Callable
from typing import Any

from tvm.error import InvalidInputError
from tvm.script._tir.types import variable_like
from tvm.tir._builder import Frame, current
from tvm.tir._expr import IntImm, PrimExpr, Var, converted
from tvm.tir._node import Stmt
from tvm.tir._range import Range, as_index, extent_between, is_zero
from tvm.tir._stmt import apply_annotations, kind_of_thread, make_loop


class Loops(Frame):
    """A nest of loops of one kind."""

    def __init__(self, kind: str, loops: list[tuple[Var, Any, Any]], value: Any) -> None:
        def wrap(body: Stmt) -> Stmt:
            for var, start, extent in reversed(loops):
                body = make_loop(var, start, extent, kind, body)
            return body

        super().__init__(wrap, value)
        self._kind, self._vars = kind, [var for var, _, _ in loops]
        for var, start, extent in loops:
            current()._ranges[var] = Range.from_min_extent(start, extent)


def _new_index() -> Var:
    return Var(current().name("i"), "int64")


def _loop(kind: str, start: Any, stop: Any, step: Any = None, like: Any = None) -> Loops:
    """`like` is only in printed text, for a variable that lowering has narrowed."""
    var = _new_index() if like is None else variable_like(like, current().name("i"))
    limits = (0, start) if stop is None else (start, stop)
    start, stop = (converted(x if like is not None else as_index(x), var.dtype) for x in limits)
    is_static = kind in ("vectorized", "unroll")
    extent = extent_between(start, stop, simplify=is_static)
    value: PrimExpr = var
    if step is not None and not is_zero((step := as_index(step)) - 1):
        if is_zero(step):
            raise InvalidInputError("a loop's step cannot be 0")
        start, extent, value = as_index(0), -(-extent // step), start + var * step
    if is_static and not isinstance(extent, IntImm):
        raise InvalidInputError(f"T.{kind} needs a constant extent, not {extent}")
    return Loops(kind, [(var, start, extent)], value)


def _loop_of_kind(kind: str, summary: str) -> Callable[..., Loops]:
    def function(
        start: Any,
        stop: Any = None,
        *,
        annotations: Any = None,
        step: Any = None,
        unroll: Any = None,
        dtype: Any = None,
        var: Any = None,
    ) -> Loops:
        apply_annotations(annotations)
        return _loop(kind, start, stop, step, var)

    function.__name__, function.__qualname__, function.__doc__ = kind, kind, summary
    return function


serial = _loop_of_kind("serial", "A loop from `start` up to `stop`, or from 0 up to `start`.")
parallel = _loop_of_kind("parallel", "A loop of independent iterations, on the CPU's threads.")
vectorized = _loop_of_kind("vectorized", "A loop of independent iterations, as a vector's lanes.")
unroll = _loop_of_kind("unroll", "A loop that is written out.")


def over_range(start: Any, stop: Any = None, step: Any = None, /) -> Loops:
    return _loop("serial", start, stop, step)


def thread_binding(
    start: Any, stop: Any = None, thread: Any = None, *, annotations: Any = None, var: Any = None
) -> Loops:
    """A loop over a GPU's blocks or threads."""
    apply_annotations(annotations)
    if thread is None:
        stop, thread = None, stop
    return _loop(kind_of_thread(thread), start, stop, like=var)


def grid(*extents: Any, dtype: Any = None) -> Loops:
    """Nested serial loops, the first outermost."""
    loops = [(_new_index(), as_index(0), as_index(extent)) for extent in extents]
    indices = [var for var, _, _ in loops]
    return Loops("serial", loops, indices[0] if len(indices) == 1 else indices)


def env_thread(thread_tag: str, dtype: Any = "int32") -> Any:
    """A variable for `T.launch_thread` to bind."""
    kind_of_thread(thread_tag)
    var: Any = _new_index()
    var.thread_tag = thread_tag
    return current().introduce(var)


def launch_thread(thread: Any, extent: Any) -> Loops:
    """Runs the rest of the scope, or the body of a `with`, on blocks or threads of a GPU."""
    var = env_thread(thread) if isinstance(thread, str) else thread
    if not isinstance(var, Var) or not hasattr(var, "thread_tag"):
        raise InvalidInputError(
            'launch_thread takes a name such as "threadIdx.x", or an env_thread'
        )
    return Loops(kind_of_thread(var.thread_tag), [(var, as_index(0), as_index(extent))], var)
