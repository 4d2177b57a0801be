"""Marks and parameters for pytest. They work without the plugin."""

import importlib.util
import inspect
import itertools
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

import pytest

import tvm
from tvm.testing._targets import chosen_targets, device_enabled, kind_of

__all__ = [
    "exclude_targets",
    "fixture",
    "known_failing_targets",
    "main",
    "parameter",
    "parameters",
    "parametrize_targets",
    "requires_cuda",
    "requires_gpu",
    "requires_llvm",
    "requires_metal",
    "requires_opencl",
    "requires_package",
    "requires_rocm",
    "requires_vulkan",
    "skip_if_32bit",
    "uses_gpu",
]

Test = Callable[..., Any]


def main() -> NoReturn:
    """Runs the tests of the calling file, with the command line's options, and exits."""
    sys.exit(pytest.main([inspect.stack()[1].filename, "-p", "tvm.testing.plugin", *sys.argv[1:]]))


class _Requirement:
    """A mark that skips a test unless one of some kinds of device is enabled."""

    def __init__(self, *kinds: str) -> None:
        self._kinds = kinds

    def marks(self) -> list[pytest.MarkDecorator]:
        is_absent = not any(map(device_enabled, self._kinds))
        return [pytest.mark.skipif(is_absent, reason=f"needs {' or '.join(self._kinds)}")]

    def __call__(self, test: Test | None = None) -> Any:
        return self if test is None else self.marks()[0](test)


requires_llvm = _Requirement("llvm")
requires_cuda = _Requirement("cuda")
requires_metal = _Requirement("metal")
requires_opencl = _Requirement("opencl")
requires_rocm = _Requirement("rocm")
requires_vulkan = _Requirement("vulkan")
requires_gpu = _Requirement("cuda", "opencl", "rocm", "vulkan")


def uses_gpu(test: Test) -> Test:
    """Says that a test uses a GPU if there is one, and so skips nothing."""
    return test


def skip_if_32bit(reason: Any) -> Any:
    """Every host has 64 bits, so it skips nothing. It takes the test, or first a reason."""
    return reason if callable(reason) else lambda test: test


def requires_package(*packages: str) -> pytest.MarkDecorator:
    """Skips a test unless these are installed."""
    missing = [each for each in packages if importlib.util.find_spec(each) is None]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")


class _ForTargets:
    """A decorator. As a file's `pytestmark` it gives `target`, and the plugin then gives `dev`."""

    def __init__(self, targets: Sequence[Any]) -> None:
        self._targets = targets
        self.mark = _target_cases(["target"], targets).mark

    def __call__(self, test: Test) -> Test:
        return _for_targets(test, self._targets)


def parametrize_targets(*targets: Any) -> Any:
    """Runs a test for each target, or with none for each chosen one.

    The test takes `target`, `dev` or both. It is skipped for a target that is not enabled.
    """
    if len(targets) == 1 and callable(targets[0]):
        return parametrize_targets()(targets[0])
    return _ForTargets(targets or chosen_targets())


def exclude_targets(*excluded: Any) -> Callable[[Test], Test]:
    """Runs a test for each chosen target but those of these kinds."""
    kinds = set(map(kind_of, excluded))
    return lambda test: _for_targets(test, [x for x in chosen_targets() if kind_of(x) not in kinds])


def known_failing_targets(*failing: Any) -> Callable[[Test], Test]:
    """Runs a test for each chosen target, and expects it to fail for these kinds."""
    return lambda test: _for_targets(test, chosen_targets(), set(map(kind_of, failing)))


def _for_targets(test: Test, targets: Iterable[Any], failing: Iterable[str] = ()) -> Test:
    names = [name for name in ("target", "dev") if name in inspect.signature(test).parameters]
    return _target_cases(names, targets, failing)(test)


def _target_cases(
    names: list[str], targets: Iterable[Any], failing: Iterable[str] = ()
) -> pytest.MarkDecorator:
    cases = []
    for target in targets:
        kind, is_enabled = kind_of(target), device_enabled(target)
        values = {"target": target, "dev": tvm.device(kind) if is_enabled else None}
        marks = [
            pytest.mark.skipif(not is_enabled, reason=f"needs {kind}"),
            pytest.mark.xfail(kind in failing, reason=f"known to fail on {kind}"),
        ]
        cases.append(pytest.param(*map(values.get, names), marks=marks, id=str(target)))
    return pytest.mark.parametrize(names, cases)


def parameter(
    *values: Any, ids: Sequence[str] | None = None, by_dict: Mapping[str, Any] | None = None
) -> Any:
    """A fixture that takes each value in turn. It has the name that it is assigned to."""
    if by_dict is not None:
        if values or ids:
            raise tvm.error.InvalidInputError("parameter takes by_dict, or else values and ids")
        ids, values = list(by_dict), tuple(by_dict.values())

    @pytest.fixture(params=values, ids=ids, scope="session")
    def each_value(*instance: Any, request: pytest.FixtureRequest) -> Any:
        return request.param

    return each_value


_tables = itertools.count()


def parameters(*rows: Sequence[Any], ids: Sequence[str] | None = None) -> list[Any]:
    """A fixture for each column. Together they take each row in turn."""
    if len({len(row) for row in rows}) != 1:
        raise tvm.error.InvalidInputError(f"parameters takes rows of one length, not {rows}")
    # pytest finds a fixture only among a module's names, and asks for it only by a parameter's.
    table = f"_table_of_parameters_{next(_tables)}"
    inspect.stack(0)[1].frame.f_globals[table] = parameter(*rows, ids=ids)
    row = inspect.Parameter(table, inspect.Parameter.KEYWORD_ONLY)

    def column(position: int) -> Any:
        def each_value(*instance: Any, **fixtures: Any) -> Any:
            return fixtures[table][position]

        instance = inspect.signature(each_value).parameters["instance"]
        vars(each_value)["__signature__"] = inspect.Signature([instance, row])
        return pytest.fixture(each_value)

    return [column(position) for position in range(len(rows[0]))]


def fixture(func: Test | None = None, *, cache_return_value: bool = False) -> Any:
    """pytest's fixture. Its value is made anew for each test, whatever `cache_return_value` is."""
    return pytest.fixture(func) if func else pytest.fixture
