"""A plugin for pytest that gives any test the fixtures `target` and `dev`.

`tvm.testing.main()` loads it. So does `pytest_plugins = ["tvm.testing.plugin"]` in a conftest.py.
"""

from typing import Any

import pytest

import tvm
from tvm.runtime import Device
from tvm.testing._targets import chosen_targets, device_enabled, kind_of


def _skip_unless_enabled(target: Any) -> None:
    if not device_enabled(target):
        pytest.skip(f"needs {kind_of(target)}")


@pytest.fixture(params=chosen_targets())
def target(request: pytest.FixtureRequest) -> Any:
    _skip_unless_enabled(request.param)
    return request.param


@pytest.fixture
def dev(target: Any) -> Device:
    _skip_unless_enabled(target)
    return tvm.device(kind_of(target))
