"""The older spelling of tvm.compile."""

from __future__ import annotations

from typing import TYPE_CHECKING

import tvm

if TYPE_CHECKING:
    from tvm.driver._compile import TargetLike


def build(mod: tvm.IRModule, target: TargetLike = None) -> tvm.runtime.Executable:
    """The same as `tvm.compile`."""
    return tvm.compile(mod, target)
