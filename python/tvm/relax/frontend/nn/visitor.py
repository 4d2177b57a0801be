"""Replaces the layers and parameters of a model."""

from typing import Any

from tvm.relax.frontend.nn import core

__all__ = ["Mutator"]

_METHODS = {
    core.ModuleList: "visit_modulelist",
    core.ModuleDict: "visit_moduledict",
    core.ParameterList: "visit_parameterlist",
    core.ParameterDict: "visit_parameterdict",
    core.Module: "visit_module",
    core.Effect: "visit_effect",
    core.Parameter: "visit_param",
}


class Mutator:
    """Each method takes a member and its dotted name, and gives what takes its place."""

    def visit(self, name: str, node: Any) -> Any:
        """Replaces each member of `node` by what the method for its kind gives."""
        if not isinstance(node, core.Module):
            return node
        for key, member in list(node._members()):
            method = next((x for kind, x in _METHODS.items() if isinstance(member, kind)), None)
            if method is not None:
                path = f"{name}.{key}" if name else str(key)
                node._set_member(key, getattr(self, method)(path, member))
        return node

    def visit_module(self, name: str, node: Any) -> Any:
        return self.visit(name, node)

    visit_modulelist = visit_moduledict = visit_parameterlist = visit_parameterdict = visit_module
    visit_effect = visit_param = visit_module
