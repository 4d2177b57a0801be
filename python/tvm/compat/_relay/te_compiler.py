"""Programs clear Apache TVM's cache of kernels between builds. Builds here share nothing."""

__all__ = ["get"]


def get() -> dict[object, object]:
    """The cache, which is always empty."""
    return {}
