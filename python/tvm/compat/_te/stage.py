"""What a program has asked of one operation's loops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from tvm.compat._te.nest import Axis, Nest
from tvm.compat._te.tensor_intrin import TensorIntrin
from tvm.tir import ScheduleError
from tvm.tir._imported_code import llvm_text


class Mark(NamedTuple):
    """A step of tvm.tir.Schedule that takes one loop, and leaves the loops as they are."""

    axis: Axis
    step: str
    arguments: tuple[Any, ...] = ()


class Stage:
    """`schedule[tensor]`. A step that would change a result is refused when it is lowered."""

    def __init__(self, op: Any, is_in_scan: bool = False) -> None:
        self.op = self.origin_op = op
        #: The first axis of a scan's cell is no loop of its own.
        self._first_loop = int(is_in_scan)
        axes = [*getattr(op, "axis", ()), *getattr(op, "_lane_axes", ())][self._first_loop :]
        self._nest = Nest(axes, getattr(op, "reduce_axis", ()))
        self._marks: list[Mark] = []
        self._attachment: tuple[Stage, Axis] | None = None
        self._is_inlined = False
        self._scope: str | None = None
        self._alignments: list[tuple[int, int, int]] = []
        self._threads: list[tuple[Axis, Any]] = []
        self._store_predicate: Any = None
        self._tensorized: tuple[Axis, Any] | None = None

    @property
    def leaf_iter_vars(self) -> list[Axis]:
        return list(self._nest.leaves)

    @property
    def _is_untouched(self) -> bool:
        moved = self._attachment or self._is_inlined
        shaped = self._nest.steps or self._marks or self._tensorized
        stored = self._scope or self._alignments or self._store_predicate is not None
        return not (moved or shaped or stored)

    def split(
        self,
        parent: Axis,
        factor: Any = None,
        nparts: Any = None,
        disable_predication: bool = False,
    ) -> tuple[Axis, Axis]:
        """`factor` is the inner loop's extent, or `nparts` the outer one's."""
        if (factor is None) == (nparts is None):
            raise ScheduleError("split: give either factor or nparts.")
        self._require_leaves("split", [parent])
        return self._nest.split(parent, [nparts, factor])

    def tile(
        self, x_parent: Axis, y_parent: Axis, x_factor: Any, y_factor: Any
    ) -> tuple[Axis, Axis, Axis, Axis]:
        self._require_leaves("tile", [x_parent, y_parent])
        x_outer, x_inner = self.split(x_parent, x_factor)
        y_outer, y_inner = self.split(y_parent, y_factor)
        self.reorder(x_outer, y_outer, x_inner, y_inner)
        return x_outer, y_outer, x_inner, y_inner

    def fuse(self, *args: Axis) -> Axis:
        """With no axes, it adds an outermost loop of one iteration."""
        self._require_leaves("fuse", args)
        parents = sorted(args, key=self._nest.position)
        if parents and self._nest.position(parents[-1]) - self._nest.position(parents[0]) >= len(
            args
        ):
            raise ScheduleError(f"fuse: the axes are not neighbours in {self._nest.leaves}.")
        if len(set(map(self._nest.is_reduced, parents))) > 1:
            raise ScheduleError("fuse: a reduction axis cannot be fused with a spatial one.")
        return self._nest.fuse(parents)

    def reorder(self, *args: Axis) -> None:
        self._require_leaves("reorder", args)
        self._nest.reorder(list(args))

    def vectorize(self, var: Axis) -> None:
        self._mark(var, "vectorize")

    def unroll(self, var: Axis) -> None:
        self._mark(var, "unroll")

    def parallel(self, var: Axis) -> None:
        self._mark(var, "parallel")

    def bind(self, ivar: Axis, thread_ivar: Any) -> None:
        tag = getattr(thread_ivar, "thread_tag", "")
        if not tag:
            raise ScheduleError(f"bind takes a te.thread_axis, not {thread_ivar!r}.")
        self._mark(ivar, "bind", "vthread.x" if tag == "vthread" else tag)
        self._threads.append((ivar, thread_ivar))

    def tensorize(self, var: Axis, tensor_intrin: Any) -> None:
        """Replaces the loops from `var` inward."""
        if not isinstance(tensor_intrin, TensorIntrin):
            raise ScheduleError(f"tensorize takes a te.decl_tensor_intrin, not {tensor_intrin!r}.")
        self._require_leaves("tensorize", [var])
        self._tensorized = var, tensor_intrin

    def pragma(self, var: Axis, pragma_type: str, pragma_value: Any = None) -> None:
        if pragma_type in ("unroll", "vectorize"):
            self._mark(var, pragma_type)
            return
        self._require_leaves("pragma", [var])
        value = 1 if pragma_value is None else pragma_value
        value = llvm_text(value) if pragma_type == "import_llvm" else value
        self._marks.append(Mark(var, "annotate", (f"pragma_{pragma_type}", value)))

    def compute_at(self, parent: Stage, scope: Axis) -> None:
        if not isinstance(parent, Stage):
            raise ScheduleError(f"compute_at takes a stage, such as s[C], not {parent!r}.")
        parent._require_leaves("compute_at", [scope])
        self._attachment, self._is_inlined = (parent, scope), False

    def compute_inline(self) -> None:
        self._attachment, self._is_inlined = None, True

    def compute_root(self) -> None:
        self._attachment, self._is_inlined = None, False

    def set_scope(self, scope: str) -> None:
        self._scope = scope

    def storage_align(self, axis: Axis, factor: int, offset: int) -> None:
        dimensions = [id(each) for each in self._nest.roots if not self._nest.is_reduced(each)]
        if id(axis) not in dimensions:
            raise ScheduleError(f"storage_align: {axis!r} is not a dimension of {self.op.name}.")
        self._alignments.append((self._first_loop + dimensions.index(id(axis)), factor, offset))

    def set_store_predicate(self, predicate: Any) -> None:
        """Only `thread.var.equal(0)`, where those threads share a sum: one stores it anyway."""
        self._store_predicate = predicate

    def prefetch(self, tensor: Any, var: Axis, offset: Any) -> None:
        """It has no effect."""

    def double_buffer(self) -> None:
        """It has no effect."""

    def rolling_buffer(self) -> None:
        """It has no effect."""

    def __repr__(self) -> str:
        return f"stage({self.op.name})"

    def _mark(self, axis: Axis, step: str, *arguments: Any) -> None:
        """A loop has one kind, which is the last that it was given."""
        self._require_leaves(step, [axis])
        self._marks = [x for x in self._marks if x.axis is not axis or x.step == "annotate"]
        self._marks.append(Mark(axis, step, arguments))

    def _require_leaves(self, step: str, axes: Sequence[Axis]) -> None:
        for axis in axes:
            if not self._nest.has(axis):
                raise ScheduleError(
                    f"{step}: {axis!r} is not among the loops of {self.op.name}, which are "
                    f"{self._nest.leaves}. It is another stage's, or has been split or fused."
                )
        if len(set(map(id, axes))) < len(axes):
            raise ScheduleError(f"{step}: an axis is given twice.")
