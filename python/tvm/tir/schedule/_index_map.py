"""Functions from indices to indices, which describe layouts."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir._expr import PrimExpr, Var, as_expr
from tvm.tir.schedule import _notation


def as_index(value: Any) -> PrimExpr:
    expr = as_expr(value)
    if "int" not in expr.dtype:
        raise InvalidInputError(f"an index must be an integer, but {expr} is {expr.dtype}")
    return expr.astype("int64")


def indices_for(function: Callable[..., Any], count: int | None) -> list[Var]:
    """A variable for each parameter. `count` decides how many `*indices` stands for."""
    parameters = inspect.signature(function).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    for rest in (p.name for p in parameters if p.kind == p.VAR_POSITIONAL):
        if count is None:
            raise InvalidInputError(f"ndim must say how many indices *{rest} stands for")
        names += [f"{rest}_{position}" for position in range(count - len(names))]
    if count is not None and len(names) != count:
        raise InvalidInputError(f"the map takes {len(names)} indices, but there are {count}")
    return [Var(name, "int64") for name in names]


class IndexMap:
    """Takes `initial_indices` to `final_indices`. An inverse is always derived, and never given."""

    __module__ = "tvm.tir"
    AXIS_SEPARATOR = "axis_separator"

    def __init__(
        self,
        initial_indices: Sequence[Var],
        final_indices: Sequence[Any],
        inverse_index_map: IndexMap | None = None,
    ) -> None:
        if not all(isinstance(index, Var) for index in initial_indices):
            raise InvalidInputError(f"initial_indices must be variables, not {initial_indices}")
        wide = {
            index: index if index.dtype == "int64" else Var(index.name, "int64")
            for index in initial_indices
        }
        values = {index: value.astype(index.dtype) for index, value in wide.items()}
        results = [_notation.substitute(as_index(index), values) for index in final_indices]
        self._map = _compiler.IndexMap(list(wide.values()), results)

    @staticmethod
    def _of(indices: Sequence[Var], results: Sequence[PrimExpr]) -> IndexMap:
        """The results may have any type, as a value for padding does."""
        index_map = object.__new__(IndexMap)
        index_map._map = _compiler.IndexMap(indices, results)
        return index_map

    @property
    def initial_indices(self) -> list[Var]:
        return self._map.indices

    @property
    def final_indices(self) -> list[PrimExpr]:
        return self._map.results

    @staticmethod
    def from_func(
        mapping_function: Callable[..., Any],
        ndim: int | None = None,
        inverse_index_map: Callable[..., Any] | IndexMap | None = None,
        *,
        index_dtype: str = "int64",
    ) -> IndexMap:
        """The map that a function such as `lambda i, j: (j // 4, i, j % 4)` computes."""
        return IndexMap.from_func_with_separators(mapping_function, ndim)[0]

    @staticmethod
    def from_func_with_separators(
        mapping_function: Callable[..., Any],
        ndim: int | None = None,
        inverse_index_map: Callable[..., Any] | IndexMap | None = None,
        *,
        index_dtype: str = "int64",
    ) -> tuple[IndexMap, list[int]]:
        """Also the number of results before each `AXIS_SEPARATOR`."""
        if not callable(mapping_function):
            raise InvalidInputError(f"expected a function of indices, not {mapping_function!r}")
        indices = indices_for(mapping_function, ndim)
        mapped = mapping_function(*indices)
        results: list[Any] = []
        separators = []
        for result in mapped if isinstance(mapped, list | tuple) else [mapped]:
            if result is IndexMap.AXIS_SEPARATOR:
                separators.append(len(results))
            else:
                results.append(result)
        return IndexMap(indices, results), separators

    def map_indices(self, indices: Sequence[Any]) -> list[PrimExpr]:
        """Where an element goes."""
        return [_compiler.simplified_index(index) for index in self._map(self._checked(indices))]

    def map_shape(self, shape: Sequence[Any]) -> list[PrimExpr]:
        """The shape that holds all elements of `shape`."""
        mapped = self._map.map_shape(self._checked(shape))
        if mapped is None:
            raise InvalidInputError(f"on the shape {shape}, {self} may be negative or unbounded")
        return mapped

    def map_tensor(self, arr_src: Any) -> Any:
        """A tensor in the new layout, with zeros as padding."""
        from tvm.runtime import tensor

        source = arr_src if isinstance(arr_src, np.ndarray) else arr_src.numpy()
        result = np.zeros([int(extent) for extent in self.map_shape(source.shape)], source.dtype)
        names = self._names()
        grids = dict(zip(names.values(), np.indices(source.shape), strict=True))
        place = [
            _notation.evaluate(_notation.parse(_notation.spell(index, names)), grids)
            for index in self.final_indices
        ]
        result[tuple(np.broadcast_to(index, source.shape) for index in place)] = source
        return tensor(result)

    map_ndarray = map_tensor

    def inverse(self, shape: Sequence[Any]) -> IndexMap:
        """The map back, if this one leaves no padding."""
        inverse, is_padding = self.non_surjective_inverse(shape)
        if _compiler.variables_of_index(is_padding) or is_padding:
            raise InvalidInputError(
                f"on the shape {shape}, {self} leaves padding. Use non_surjective_inverse"
            )
        return inverse

    def non_surjective_inverse(self, shape: Sequence[Any]) -> tuple[IndexMap, PrimExpr]:
        """The map back, and the condition on its indices under which they are padding."""
        inverse = self._map.invert(self._checked(shape))
        if inverse is None:
            raise InvalidInputError(f"on the shape {shape}, no inverse of {self} can be found")
        return IndexMap._of(inverse.map.indices, inverse.map.results), inverse.is_padding

    def is_equivalent_to(self, other_map: IndexMap) -> bool:
        """Whether the two can be shown to give the same results."""
        if len(self.initial_indices) != len(other_map.initial_indices):
            return False
        ours, theirs = self.final_indices, other_map._map(self.initial_indices)
        return len(ours) == len(theirs) and all(
            str(_compiler.simplified_index(a - b)) == "0" for a, b in zip(ours, theirs, strict=True)
        )

    def _checked(self, values: Sequence[Any]) -> list[PrimExpr]:
        if len(values) != len(self.initial_indices):
            raise InvalidInputError(
                f"{self} takes {len(self.initial_indices)} indices, not {len(values)}"
            )
        return [as_index(value) for value in values]

    def _names(self) -> dict[Any, str]:
        return {index: f"i{position}" for position, index in enumerate(self.initial_indices)}

    def _substituted(self, values: Mapping[Any, Any]) -> IndexMap:
        results = [_notation.substitute(result, values) for result in self.final_indices]
        return IndexMap._of(self.initial_indices, results)

    def _as_lambda(self, names: Mapping[Any, str]) -> str:
        own = self._names()
        results = "".join(f"{_notation.spell(x, {**names, **own})}, " for x in self.final_indices)
        return f"lambda {', '.join(own.values())}: ({results.rstrip()})"

    @staticmethod
    def _from_lambda(node: ast.Lambda, values: Mapping[str, Any]) -> IndexMap:
        own = {argument.arg: Var(argument.arg, "int64") for argument in node.args.args}
        results = node.body.elts if isinstance(node.body, ast.Tuple) else [node.body]
        return IndexMap(
            list(own.values()), [_notation.evaluate(x, {**values, **own}) for x in results]
        )

    def __repr__(self) -> str:
        return f"T.index_map({self._as_lambda({})})"
