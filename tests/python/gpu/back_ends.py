"""Skips a test whose back end is not in this build."""

import pytest

import tvm


def require_back_end(kind):
    option = f"USE_{kind.upper()}"
    if tvm.support.libinfo()[option] == "OFF":
        pytest.skip(f"this build has {option}=OFF")
