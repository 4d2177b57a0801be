"""Relay's operators. Each function makes a `Call`."""

# ruff: noqa: F401

from tvm.compat._relay.op import annotation, image, nn, vision
from tvm.compat._relay.op.creation import *  # noqa: F403
from tvm.compat._relay.op.elementwise import *  # noqa: F403
from tvm.compat._relay.op.indexing import *  # noqa: F403
from tvm.compat._relay.op.movement import *  # noqa: F403
from tvm.compat._relay.op.reduction import *  # noqa: F403
from tvm.compat._relay.op.sequential import *  # noqa: F403
from tvm.ir import Op as _Op

__all__ = [name for name in dir() if not name.startswith("_")]

get = _Op.get
