"""State that a model's methods take and return, beside their own arguments and results."""

from collections.abc import Sequence
from typing import Any

from tvm import relax, tir
from tvm.error import InvalidInputError
from tvm.relax.frontend.nn._tensor import Tensor, builder, get_default_dtype


class Effect:
    """A subclass keeps the variables that hold its state while a method is traced."""

    def emit_init(self, name_hint: str, builder: relax.BlockBuilder) -> list[relax.Var]:
        """Binds the state that the first call takes."""
        raise NotImplementedError

    def create(self, name_hint: str) -> list[relax.Var]:
        """New parameters for the state."""
        raise NotImplementedError

    def set_state(self, state_vars: list[relax.Var]) -> None:
        """Called before a method is traced."""
        raise NotImplementedError

    def finalize(self) -> list[relax.Var]:
        """The state after the method."""
        raise NotImplementedError

    def to(self, dtype: str | None = None) -> None:
        """Follows `Module.to`."""


class IOEffect(Effect):
    """What `debug=True` adds. Effects keep their order by themselves, so it is an empty tuple."""

    def emit_init(self, name_hint: str, builder: relax.BlockBuilder) -> list[relax.Var]:
        return [builder.emit((), f"{name_hint}_io")]

    def create(self, name_hint: str) -> list[relax.Var]:
        return [relax.Var(f"{name_hint}_io", relax.TupleStructInfo([]))]

    def set_state(self, state_vars: list[relax.Var]) -> None:
        self._state = state_vars

    def finalize(self) -> list[relax.Var]:
        return self._state


class KVCache(Effect):
    """A tensor that grows along its first axis. It reserves no room, whatever `init_seq_len` is."""

    def __init__(
        self, init_seq_len: int, unit_shape: Sequence[int], dtype: str | None = None
    ) -> None:
        self.init_seq_len, self.unit_shape = init_seq_len, list(map(int, unit_shape))
        self.dtype = dtype or get_default_dtype()
        self.cache: relax.Var | None = None

    def emit_init(self, name_hint: str, builder: relax.BlockBuilder) -> list[relax.Var]:
        return [builder.emit(relax.op.zeros([0, *self.unit_shape], self.dtype), name_hint)]

    def create(self, name_hint: str) -> list[relax.Var]:
        return [relax.Var(name_hint, self._holding(tir.Var(f"{name_hint}_length", "int64")))]

    def set_state(self, state_vars: list[relax.Var]) -> None:
        (self.cache,) = state_vars

    def finalize(self) -> list[relax.Var]:
        contents, self.cache = self._contents(), None
        return [contents]

    def to(self, dtype: str | None = None) -> None:
        self.dtype = dtype or self.dtype

    def append(self, new_element: Tensor) -> None:
        """Takes [count, *unit_shape]."""
        self.cache = builder().emit(relax.op.concat([self._contents(), new_element._expr]), "cache")

    def view(self, seq_len: Any) -> Tensor:
        """All that was appended, whose length must be `seq_len`."""
        return Tensor(_expr=builder().match_cast(self._contents(), self._holding(seq_len), "view"))

    def _holding(self, length: Any) -> relax.TensorStructInfo:
        return relax.TensorStructInfo([length, *self.unit_shape], self.dtype)

    def _contents(self) -> relax.Var:
        if self.cache is None:
            raise InvalidInputError(
                "a KVCache must be an attribute of the model, and be used by a method whose "
                'effect_mode is not "none"'
            )
        return self.cache
