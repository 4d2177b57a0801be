"""What the operators should give, computed by NumPy alone. For users' tests."""

from tvm.topi.testing._layers import *  # noqa: F403
from tvm.topi.testing._movement import *  # noqa: F403
from tvm.topi.testing._resizing import *  # noqa: F403
from tvm.topi.testing._sampling import *  # noqa: F403
from tvm.topi.testing._windows import *  # noqa: F403

__all__ = [name for name in dir() if not name.startswith("_")]
