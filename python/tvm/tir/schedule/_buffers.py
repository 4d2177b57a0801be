"""Steps that change where and how a buffer is stored."""

from collections.abc import Callable
from typing import Any, TypeAlias

from tvm._compiler import BufferRef
from tvm.error import InvalidInputError
from tvm.tir._expr import PrimExpr, as_expr, const
from tvm.tir._node import Buffer
from tvm.tir.schedule._handles import BlockRV
from tvm.tir.schedule._index_map import IndexMap, indices_for
from tvm.tir.schedule._program import Program
from tvm.tir.schedule._state import State, traced

_BufferName: TypeAlias = tuple[str, int] | str | Buffer
_Map: TypeAlias = IndexMap | Callable[..., Any]


class BufferSteps(State):
    @traced("SetScope", "block")
    def set_scope(self, block: BlockRV | str, buffer_index: int, storage_scope: str) -> None:
        """Gives a buffer that the block writes another scope."""
        program, (name,) = self._edit([block])
        if not isinstance(buffer_index, int):
            access, buffer_index = self._buffer(program, name, buffer_index)
            self._arguments["buffer_index"] = buffer_index
            if access != "write":
                raise self._refusal("the block does not write that buffer")
        index = self._integer("buffer_index", buffer_index)
        program.set_scope(name, index, self._scope(storage_scope))

    @traced("StorageAlign", "block")
    def storage_align(
        self, block: BlockRV | str, buffer_index: int, axis: int, factor: int, offset: int
    ) -> None:
        """Pads a written buffer until the stride of `axis` is `offset` modulo `factor`."""
        program, (name,) = self._edit([block])
        numbers = {"buffer_index": buffer_index, "axis": axis, "factor": factor, "offset": offset}
        program.storage_align(name, *(self._integer(*item) for item in numbers.items()))

    @traced("RollingBuffer", "block")
    def rolling_buffer(self, block: BlockRV | str, write_buffer_index: int) -> None:
        """Keeps only a window of a buffer whose tiles overlap, and computes each overlap once."""
        program, (name,) = self._edit([block])
        program.rolling_buffer(name, self._integer("write_buffer_index", write_buffer_index))

    @traced("TransformLayout", "block", "index_map")
    def transform_layout(
        self,
        block: BlockRV | str,
        buffer: _BufferName,
        index_map: _Map,
        pad_value: float | PrimExpr | _Map | None = None,
        *,
        assume_injective_transform: bool = False,
    ) -> None:
        """Stores each element of a buffer where the map says. A parameter changes its shape."""
        program, (name,) = self._edit([block])
        self._arguments["buffer"] = access, index = self._buffer(program, name, buffer)
        ref = BufferRef(index, access == "write")
        stored = program.get_buffers(name, access == "write")[index]
        layout = self._index_map(index_map, len(stored.shape))
        padding = self._padding(pad_value, stored.dtype, len(layout.final_indices))
        program.transform_layout(
            name,
            ref,
            layout._map,
            padding._map if padding else None,
            bool(assume_injective_transform),
        )

    @traced("TransformBlockLayout", "block")
    def transform_block_layout(self, block: BlockRV | str, index_map: _Map) -> None:
        """Gives a block the axes that the map makes of its own, and a new loop for each."""
        program, (name,) = self._edit([block])
        program.transform_block_layout(name, self._map_of_axes(program, name, index_map)._map)

    @traced("ReIndex", "block")
    def reindex(self, block: BlockRV | str, buffer: _BufferName) -> BlockRV:
        """Makes a block use a copy of a buffer at its own axes. Returns the copying block."""
        program, (name,) = self._edit([block])
        self._arguments["buffer"] = access, index = self._buffer(program, name, buffer)
        return self._block(program, program.reindex(name, BufferRef(index, access == "write")))

    @traced("ReindexCacheRead", "block", "index_map")
    def reindex_cache_read(
        self, block: BlockRV | str, read_buffer_index: int, storage_scope: str, index_map: _Map
    ) -> BlockRV:
        """As `cache_read`, where the map gives the copy's indices from all of the block's axes."""
        ref = BufferRef(self._integer("read_buffer_index", read_buffer_index), False)
        return self._reindex_cache(block, ref, storage_scope, index_map)

    @traced("ReindexCacheWrite", "block", "index_map")
    def reindex_cache_write(
        self, block: BlockRV | str, write_buffer_index: int, storage_scope: str, index_map: _Map
    ) -> BlockRV:
        """As `cache_write`, where the map gives the copy's indices from all of the block's axes."""
        ref = BufferRef(self._integer("write_buffer_index", write_buffer_index), True)
        return self._reindex_cache(block, ref, storage_scope, index_map)

    def _reindex_cache(self, block: Any, ref: BufferRef, scope: str, index_map: _Map) -> BlockRV:
        program, (name,) = self._edit([block])
        layout = self._map_of_axes(program, name, index_map)
        return self._block(
            program, program.reindex_cache(name, ref, self._scope(scope), layout._map)
        )

    def _buffer(self, program: Program, block: str, buffer: Any) -> tuple[str, int]:
        """("read" or "write", index), from that, from a name or from the buffer itself."""
        used = {
            (access, index): other
            for access in ("write", "read")
            for index, other in enumerate(program.get_buffers(block, access == "write"))
        }
        for key, other in used.items():
            if isinstance(buffer, Buffer) and other.same_as(buffer):
                return key
            if isinstance(buffer, str | list) and buffer in (other.name, list(key)):
                return key
        names = {key: other.name for key, other in used.items()}
        raise self._refusal(f'block "{block}" has no buffer {buffer!r}. It has {names}')

    def _index_map(self, index_map: _Map, count: int) -> IndexMap:
        try:
            if not isinstance(index_map, IndexMap):
                index_map = IndexMap.from_func(index_map, count)
        except InvalidInputError as error:
            raise self._refusal(str(error)) from None
        self._arguments["index_map"] = index_map
        return index_map._substituted(self._samples)

    def _map_of_axes(self, program: Program, block: str, index_map: _Map) -> IndexMap:
        return self._index_map(index_map, len(program.get_block(block).iter_values))

    def _padding(self, pad_value: Any, dtype: str, count: int) -> IndexMap | None:
        """The value as a map of the new indices, or of none."""
        if pad_value is None or isinstance(pad_value, IndexMap):
            return pad_value
        try:
            indices = indices_for(pad_value, count) if callable(pad_value) else []
            value = pad_value(*indices) if callable(pad_value) else pad_value
            if isinstance(value, list | tuple) and len(value) == 1:
                (value,) = value
            expr = const(value, dtype) if isinstance(value, int | float) else as_expr(value)
        except InvalidInputError as error:
            raise self._refusal(f"pad_value: {error}") from None
        padding = IndexMap._of(indices, [expr])
        if callable(pad_value):
            self._arguments["pad_value"] = value if isinstance(value, int | float) else padding
        return padding
