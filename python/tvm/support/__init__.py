"""Facts about this build."""

from tvm.runtime._registry import get_global_func as _get_global_func

__all__ = ["libinfo"]


def libinfo() -> dict[str, str]:
    """Every CMake option's value, the commit, and the versions of the toolchain."""
    return dict(_get_global_func("support.GetLibInfo")())
