import sys
from pathlib import Path

import pytest
from staged_kernel import compile_staged_kernel

sys.path.append(str(Path(__file__).parents[1] / "driver"))
from small_models import compiled, lookup, two_layers


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    """The name of a folder with kernel.so, lookup.so and two_layers.so."""
    folder = tmp_path_factory.mktemp("libraries")
    compile_staged_kernel("llvm").export_library(folder / "kernel.so")
    for model in (lookup, two_layers):
        compiled(model).export_library(folder / f"{model.__name__}.so")
    return str(folder)
