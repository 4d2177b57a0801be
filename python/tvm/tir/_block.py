"""Blocks. The compiler has one node for upstream's two, and each class here is a view of it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir._buffer import BufferLoad, BufferRegion, BufferStore
from tvm.tir._expr import IntImm, PrimExpr, Var, const
from tvm.tir._expr_kinds import as_truth, as_variable
from tvm.tir._node import Buffer, Object, Stmt, field, make, node_class, wrap
from tvm.tir._range import Range, as_index, is_zero
from tvm.tir._rewrite import free_inputs, post_order, substitute
from tvm.tir._stmt import SeqStmt, apply_annotations, as_stmt


@node_class("IterVar")
class IterVar(Object):
    """An axis of a block."""

    DataPar, ThreadIndex, CommReduce, Ordered, Opaque = range(5)
    thread_tag = ""
    if TYPE_CHECKING:
        var: Var
        extent: PrimExpr
        kind: str
        value: PrimExpr

    def __new__(
        cls, dom: Any, var: Var | str, iter_type: int, thread_tag: str = "", span: object = None
    ) -> Any:
        if not isinstance(dom, Range):
            dom = Range(*dom) if isinstance(dom, tuple | list) else Range(dom or 0)
        axis = make(
            "IterVar",
            var=Var(var, "int64") if isinstance(var, str) else as_variable("IterVar", var),
            extent=dom.extent,
            kind="reduce" if iter_type == cls.CommReduce else "spatial",
            value=as_index(0),
        )
        axis.dom, axis.iter_type, axis.thread_tag = dom, iter_type, thread_tag
        return axis

    @cached_property
    def dom(self) -> Range:
        return Range(self.extent)

    @cached_property
    def iter_type(self) -> int:
        return self.CommReduce if self.kind == "reduce" else self.DataPar

    @cached_property
    def _levels(self) -> int:
        return 1 + max(self.extent._levels, self.value._levels)

    def _as_operand(self) -> PrimExpr:
        return self.var


@node_class("Block")
class _BlockFields(Stmt):
    _starts: Sequence[PrimExpr] = ()  # Of the axes as they were given. The IR's start at 0.
    name_hint = field("name")
    iter_vars = field("iters")
    alloc_buffers = match_buffers = ()  # An allocation is a statement of its own.
    annotations = property(lambda self: {})
    if TYPE_CHECKING:
        name: str
        iters: tuple[IterVar, ...]
        predicate: PrimExpr
        init: Stmt | None
        body: Stmt

    @classmethod
    def _class_for(cls, node: _compiler.Node) -> type[Object]:
        return BlockRealize

    def _like(self, realized: Stmt) -> Any:
        """The same view of another node."""
        view = wrap(realized._node, type(self))
        view._starts = self._starts
        return view

    @property
    def reads(self) -> list[BufferRegion]:
        """What the block reads. A reduction with an init does not count as reading its result."""
        results = [] if self.init is None else [region.buffer for region in self.writes]
        return [region for region in self._regions(BufferLoad) if region.buffer not in results]

    @property
    def writes(self) -> list[BufferRegion]:
        return self._regions(BufferStore)

    def _regions(self, kind: type[BufferLoad] | type[BufferStore]) -> list[BufferRegion]:
        """Each axis is one index if all accesses agree on it, and otherwise whole."""
        work = SeqStmt(part for part in (self.init, self.body) if part is not None)
        outside = set(free_inputs(work))
        accesses: dict[Buffer, list[Sequence[PrimExpr]]] = {}
        for node in post_order(work):
            if isinstance(node, kind) and node.buffer in outside:
                accesses.setdefault(node.buffer, []).append(node.indices)

        def range_of(size: PrimExpr, indices: list[PrimExpr]) -> Range:
            is_point = all(_compiler.structural_equal(indices[0], other) for other in indices)
            is_known = indices[0].dtype == "int64" and outside.issuperset(free_inputs(indices[0]))
            return Range.from_min_extent(indices[0], 1) if is_point and is_known else Range(size)

        def region_of(buffer: Buffer, lists: list[Sequence[PrimExpr]]) -> list[Range]:
            if any(len(indices) != len(buffer.shape) for indices in lists):
                return [Range(size) for size in buffer.shape]
            return [range_of(size, rest) for size, *rest in zip(buffer.shape, *lists, strict=True)]

        return [BufferRegion(buffer, region_of(buffer, at)) for buffer, at in accesses.items()]


class Block(_BlockFields):
    """The unit that a schedule moves. `reads` and `writes` are inferred, whatever is given."""

    def __new__(
        cls,
        iter_vars: Sequence[IterVar],
        reads: Any,
        writes: Any,
        name_hint: str,
        body: Stmt,
        init: Stmt | None = None,
        alloc_buffers: Sequence[Buffer] | None = None,
        match_buffers: Any = None,
        annotations: Any = None,
        span: object = None,
    ) -> Any:
        apply_annotations(annotations)
        if match_buffers:
            raise UnsupportedError("Block: match_buffers is only supported in TVMScript")
        if not all(isinstance(axis, IterVar) for axis in iter_vars):
            raise InvalidInputError(f"Block: iter_vars must be IterVars, but is {iter_vars}")
        body = as_stmt(body)
        for buffer in reversed(alloc_buffers or ()):
            body = make("Allocate", buffer=buffer, body=body)
        axes, shifted = [], {}
        for axis in iter_vars:
            var = axis.var
            if not _is_plain_index(var) or not is_zero(axis.dom.min):
                var = Var(var.name, "int64")
                shifted[axis.var] = var + axis.dom.min
            axes.append(_axis(var, axis, as_index(0)))
        init = None if init is None else substitute(as_stmt(init), shifted)
        made = _block(str(name_hint), axes, const(True), init, substitute(body, shifted)).block
        made._starts = [axis.dom.min for axis in iter_vars]
        return made

    def _as_part(self) -> Stmt:
        if self.iters:
            raise InvalidInputError(f'block "{self.name}" has axes, so it needs a BlockRealize')
        return BlockRealize([], True, self)


class BlockRealize(_BlockFields):
    """A block, with the values of its axes and the condition under which it runs."""

    def __new__(
        cls, iter_values: Sequence[Any], predicate: Any, block: Block, span: object = None
    ) -> Any:
        if not isinstance(block, _BlockFields) or len(iter_values) != len(block.iters):
            raise InvalidInputError("BlockRealize takes a Block, and a value for each of its axes")
        values = [as_index(value) for value in iter_values]
        for position, start in enumerate(block._starts):
            values[position] -= start
        predicate = as_truth("T.where", predicate)
        always = isinstance(predicate, IntImm) and predicate.value
        # Upstream wraps a function's body in this one.
        if block.name == "root" and always and not values and block.init is None:
            return block.body
        axes = [_axis(old.var, old, new) for old, new in zip(block.iters, values, strict=True)]
        return _block(block.name, axes, predicate, block.init, block.body)

    @property
    def iter_values(self) -> tuple[PrimExpr, ...]:
        return tuple(axis.value for axis in self.iters)

    @property
    def block(self) -> Block:
        block: Block = wrap(self._node, Block)
        return block


def _is_plain_index(var: Var) -> bool:
    """An axis has its range from its extent alone."""
    limits = var._node.field("min"), var._node.field("max")
    return var.dtype == "int64" and limits == (-(2**63), 2**63 - 1)


def _axis(var: Var, like: IterVar, value: PrimExpr) -> Any:
    return make("IterVar", var=var, extent=like.extent, kind=like.kind, value=value)


def _block(name: str, axes: list[IterVar], predicate: Any, init: Any, body: Stmt) -> Any:
    return make("Block", name=name, iters=axes, predicate=predicate, init=init, body=body)
