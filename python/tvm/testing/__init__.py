"""For users' tests. Only the marks, the parameters and `main` need pytest."""

import importlib
from typing import TYPE_CHECKING, Any

from tvm.testing import env
from tvm.testing._comparison import assert_allclose
from tvm.testing._targets import device_enabled, enabled_targets

if TYPE_CHECKING:
    from tvm.testing._pytest import *  # noqa: F403

__all__ = ["assert_allclose", "device_enabled", "enabled_targets", "env"]


def __getattr__(name: str) -> Any:
    if not name.startswith("_"):
        with_pytest = importlib.import_module("tvm.testing._pytest")
        if name in with_pytest.__all__:
            return getattr(with_pytest, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
