"""Writes Relax functions one binding at a time."""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tvm import ir
from tvm.error import InvalidInputError
from tvm.ir import GlobalVar, IRModule
from tvm.relax._expr import Call, Var, as_struct_info
from tvm.relax._function import BindingBlock, Function, MatchCast, SeqExpr
from tvm.relax._inference import matched_sizes
from tvm.relax._normal_form import Normalizer, merged
from tvm.relax.struct_info import expect

__all__ = ["BlockBuilder"]

_current: contextvars.ContextVar[BlockBuilder | None] = contextvars.ContextVar("bb", default=None)


@dataclass
class _OpenFunction:
    name: str
    params: Sequence[Var] | None
    attrs: dict[str, Any]
    is_pure: bool
    blocks: list[BindingBlock] = field(default_factory=list)
    is_finished: bool = False


class BlockBuilder(Normalizer):
    """Adds functions to a copy of `mod`, which `get` gives."""

    def __init__(self, mod: IRModule | None = None) -> None:
        super().__init__(IRModule() if mod is None else expect(IRModule, mod, "mod").clone())
        self._functions: list[_OpenFunction] = []
        self._added: dict[int, list[str]] = {}

    @staticmethod
    def current() -> BlockBuilder | None:
        """The builder of the innermost `with bb.function(...)`."""
        return _current.get()

    @contextlib.contextmanager
    def function(
        self,
        name: str,
        params: Var | Sequence[Var] | None = None,
        attrs: Mapping[str, Any] | None = None,
        pure: bool = True,
        private: bool = False,
    ) -> Iterator[None]:
        """The scope of a function, which must end with `emit_func_output`."""
        if name in self._module:
            raise InvalidInputError(f'the module already has a function "{name}"')
        attributes = {**(attrs or {}), **({} if private else {"global_symbol": name})}
        with self._opened(_OpenFunction(name, _listed(params), attributes, pure)) as function:
            yield
        if not function.is_finished:
            raise InvalidInputError(f'the function "{name}" ends without emit_func_output')

    @contextlib.contextmanager
    def testing_scope(self, def_vars: Sequence[Any]) -> Iterator[None]:
        """A scope in which to emit, which makes no function."""
        with self._opened(_OpenFunction("", [], {}, True)):
            yield

    @contextlib.contextmanager
    def _opened(self, function: _OpenFunction) -> Iterator[_OpenFunction]:
        token, outer_blocks = _current.set(self), self._blocks
        self._functions.append(function)
        self._blocks = []
        self._begin_binding_block()
        try:
            yield function
        finally:
            self._blocks = outer_blocks
            self._functions.pop()
            _current.reset(token)

    @contextlib.contextmanager
    def dataflow(self) -> Iterator[None]:
        """The scope of a block whose variables are its own, but for those of `emit_output`."""
        function = self._function("dataflow")
        if self.current_block_is_dataflow():
            raise InvalidInputError("dataflow blocks cannot be nested")
        function.blocks.append(self._end_block())
        self._begin_dataflow_block()
        try:
            yield
        finally:
            function.blocks.append(self._end_block())
            self._begin_binding_block()

    def emit(self, expr: Any, name_hint: str = "") -> Var:
        """Binds the expression, and any that are nested in it."""
        return self._bind(self.normalize(expr), name_hint)

    def emit_output(self, output: Any, name_hint: str = "") -> Var:
        """Binds a variable that lasts beyond the dataflow block."""
        if not self.current_block_is_dataflow():
            raise InvalidInputError("emit_output must be called in a dataflow block")
        return self._bind(self.normalize(output), name_hint, is_output=True)

    def match_cast(
        self, value: Any, struct_info: Any = None, name_hint: str = "", *, ty: Any = None
    ) -> Var:
        """Checks the value when the program runs, and binds the sizes that are new."""
        info, operand = as_struct_info(struct_info or ty), self._leaf(value)
        matched_sizes([info], [operand.struct_info])
        variable = self._new_var(name_hint, info)
        self.emit_normalized(MatchCast(variable, operand, info))
        return variable

    def call_te(self, func: Callable[..., Any], *args: Any, **kwargs: Any) -> Call:
        """A `call_tir` of a new kernel: what `func` computes, given te tensors for Relax's."""
        from tvm.relax._te_call import TeCall

        traced = TeCall(func, args, kwargs)
        return traced.call(self.add_func(traced.kernel, traced.name))

    def emit_te(self, func: Callable[..., Any], *args: Any, **kwargs: Any) -> Var:
        """Binds the result of `call_te`."""
        name_hint = kwargs.pop("name_hint", "")
        return self.emit(self.call_te(func, *args, **kwargs), name_hint)

    def emit_func_output(self, output: Any, params: Var | Sequence[Var] | None = None) -> GlobalVar:
        """Ends the function, and adds it to the module."""
        function = self._function("emit_func_output")
        if self.current_block_is_dataflow():
            raise InvalidInputError("emit_func_output must be called outside the dataflow block")
        if (params is None) == (function.params is None):
            raise InvalidInputError(
                "the parameters must be given once, to either function or emit_func_output"
            )
        result = self._leaf(output)
        body = SeqExpr(merged([*function.blocks, self._end_block()]), result)
        variables = _listed(params) or function.params or []
        self._module[function.name] = Function(
            variables, body, None, function.is_pure, function.attrs
        )
        function.is_finished = True
        return self._module.get_global_var(function.name)

    def add_func(self, func: Any, func_name: str) -> GlobalVar:
        """Adds a function under a name like this one, unless an equal one was added before."""
        alike = self._added.setdefault(ir.structural_hash(func), [])
        for name in alike:
            if name in self._module and ir.structural_equal(self._module[name], func):
                return self._module.get_global_var(name)
        name, count = func_name, 0
        while name in self._module or any(name == each.name for each in self._functions):
            count += 1
            name = f"{func_name}{count}"
        self._module[name] = func
        alike.append(name)
        return self._module.get_global_var(name)

    def update_func(self, gv: GlobalVar, updated_func: Any) -> None:
        self._module[gv] = updated_func

    def get(self) -> IRModule:
        """The module as it is now."""
        return self._module.clone()

    finalize = get

    def begin_scope(self, params: Sequence[Var] | None = None) -> None:
        """Scopes need no declaring, since a variable is its object."""

    def end_scope(self) -> None:
        """See `begin_scope`."""

    def _function(self, method: str) -> _OpenFunction:
        if not self._functions or self._functions[-1].is_finished:
            raise InvalidInputError(
                f"{method} must be called in `with bb.function(...)`, before the function has ended"
            )
        return self._functions[-1]


def _listed(params: Var | Sequence[Var] | None) -> Sequence[Var] | None:
    return [params] if isinstance(params, Var) else params
