"""Finds the names whose values have to be stored, since a loop or a branch changes them."""

import ast
from functools import lru_cache

_COMPOUND = ast.For | ast.While | ast.If | ast.With


def _suites(statement: ast.stmt) -> list[list[ast.stmt]]:
    return [getattr(statement, part, []) for part in ("body", "orelse")]


def _names(node: ast.AST, context: type) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, context)}


@lru_cache(maxsize=4096)
def _assigned(statement: ast.stmt) -> frozenset[str]:
    """By plain assignments, at any depth. One with an annotation declares a new variable."""
    if isinstance(statement, _COMPOUND):
        return frozenset().union(*(_assigned(s) for suite in _suites(statement) for s in suite))
    if isinstance(statement, ast.Assign):
        return frozenset().union(*(_names(target, ast.Store) for target in statement.targets))
    is_update = isinstance(statement, ast.AugAssign)
    return frozenset(_names(statement, ast.Store) if is_update else ())


def _reads_earlier_value(name: str, suite: list[ast.stmt]) -> bool:
    for statement in suite:
        parts = [part for part in ast.iter_child_nodes(statement) if not isinstance(part, ast.stmt)]
        if any(name in _names(part, ast.Load) for part in parts):
            return True
        if isinstance(statement, _COMPOUND):
            if any(_reads_earlier_value(name, inner) for inner in _suites(statement)):
                return True
        elif name in _assigned(statement):
            return isinstance(statement, ast.AugAssign)
    return False


class Liveness:
    """For the statements of one suite."""

    def __init__(self, suite: list[ast.stmt]) -> None:
        self._suite = suite
        self._changes: dict[str, list[int]] = {}
        for position, statement in enumerate(suite):
            for name in _assigned(statement) if isinstance(statement, _COMPOUND) else ():
                self._changes.setdefault(name, []).append(position)

    def is_carried(self, name: str, position: int) -> bool:
        """Whether a scope after `position` assigns to the name, other than to use it as its own."""
        later = next((at for at in self._changes.get(name, ()) if at > position), None)
        return later is not None and _reads_earlier_value(name, self._suite[later:])
