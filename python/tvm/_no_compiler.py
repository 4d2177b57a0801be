"""In a build without the compiler, turns each use of it into an error that says so."""

import sys
from collections.abc import Sequence
from types import ModuleType

from tvm.error import UnsupportedError
from tvm.support import libinfo


def install() -> None:
    if libinfo().get("BUILD_DUMMY_LIBTVM") == "ON":
        sys.meta_path.insert(0, _Finder())


class NoCompilerError(UnsupportedError, ImportError):
    """It comes from a call such as `tvm.compile` as well as from `import tvm.te`."""


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> None:
        # Python would otherwise take the folder of type stubs for an empty package.
        if name == "tvm._compiler":
            raise NoCompilerError(
                "this libtvm was built with BUILD_DUMMY_LIBTVM=ON, so it has no compiler and can "
                "only load and run exported libraries. Compile with a build that has it OFF."
            )
