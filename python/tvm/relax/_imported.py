"""What an importer makes: a function that is a graph until someone looks inside."""

from functools import cached_property
from typing import Any

from tvm._compiler import GraphFunction
from tvm.relax._function import Function


def _lifted_field(name: str) -> Any:
    return property(lambda self: getattr(self._lifted, name))


class ImportedFunction(Function):
    """It compiles from its graph. Any change to it gives a plain `Function`."""

    _saved_kind = "relax.Function"
    _graph: GraphFunction
    _weight_count: int

    def __init__(self, graph: GraphFunction, weight_count: int = 0) -> None:
        """`weight_count` is how many of the last inputs are weights that were detached."""
        vars(self).update(_graph=graph, _weight_count=weight_count or len(graph.weights))

    @cached_property
    def _lifted(self) -> Function:
        from tvm.relax._lift import lift

        return lift(self._graph, self._weight_count)

    params, body, attrs = _lifted_field("params"), _lifted_field("body"), _lifted_field("attrs")
    ret_struct_info, is_pure = _lifted_field("ret_struct_info"), _lifted_field("is_pure")

    @classmethod
    def _from_saved_fields(cls, **fields: Any) -> Any:
        return Function._from_saved_fields(**fields)

    def __repr__(self) -> str:
        return repr(self._graph)
