"""Compares results."""

from typing import Any

import numpy as np

from tvm.runtime import Tensor


def assert_allclose(
    actual: Any, desired: Any, rtol: float = 1e-7, atol: float = 1e-7, verbose: bool = True
) -> None:
    """NumPy's function, except that `atol` is not zero and that the shapes must be equal."""
    actual, desired = (
        each.numpy() if isinstance(each, Tensor) else np.asanyarray(each)
        for each in (actual, desired)
    )
    if actual.shape != desired.shape:
        raise AssertionError(f"the shape is {actual.shape}, but should be {desired.shape}")
    np.testing.assert_allclose(actual, desired, rtol=rtol, atol=atol, verbose=verbose)
