"""Runs a function of a test's module in a Python of its own, where it may be limited or killed."""

import os
import subprocess
import sys


def start(function, *arguments, **variables):
    """The arguments must survive `repr`, and `variables` join the environment."""
    code = (
        f"import sys; sys.path[:0] = {sys.path!r}; import {function.__module__} as module; "
        f"module.{function.__name__}(*{arguments!r})"
    )
    # NumPy's threads reserve address space for each core.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables
    return subprocess.Popen(
        [sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, text=True
    )


def call(function, *arguments, **variables):
    """Fails unless the function returns."""
    with start(function, *arguments, **variables) as process:
        try:
            output, _ = process.communicate(timeout=600)
        finally:
            process.kill()
    assert process.returncode == 0, output
