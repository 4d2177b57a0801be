"""Turns C++ into the LLVM IR that the annotation `pragma_import_llvm` takes."""

import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tvm.contrib.cc import FilePath
from tvm.error import DeviceError, InvalidInputError, UnsupportedError

__all__ = ["create_llvm", "find_clang"]

# A later LLVM reads an earlier one's IR, so the oldest that we can be built with comes first.
_NAMES = ("clang-19", "clang", "clang-20", "clang-21", "clang-22")
_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")


def find_clang(required: bool = True) -> list[str]:
    """The paths of the clang programs that are installed."""
    found = [path for name in _NAMES if (path := shutil.which(name))]
    if required and not found:
        raise DeviceError(f"cannot find clang, under any of the names {', '.join(_NAMES)}")
    return found


def create_llvm(
    inputs: str | Sequence[str],
    output: FilePath | None = None,
    options: Sequence[str] | None = None,
    cc: str | None = None,
) -> str:
    """The IR of one source, which is a file's path or C++ text. It is also written to `output`."""
    sources = [inputs] if isinstance(inputs, str) else list(inputs)
    if len(sources) != 1:
        raise UnsupportedError(f"create_llvm takes one source, not {len(sources)}")
    is_path = sources[0].endswith(_SUFFIXES)
    command = [cc or find_clang()[0], "-S", "-emit-llvm", "-O2", "-fPIC", *(options or ())]
    command += ["-o", "-", *(sources if is_path else ["-x", "c++", "-"])]
    try:
        text = "" if is_path else sources[0]
        result = subprocess.run(command, input=text, capture_output=True, text=True)
    except OSError as error:
        raise DeviceError(f"cannot run the compiler {command[0]}: {error.strerror}") from None
    if result.returncode != 0:
        raise InvalidInputError(f"{shlex.join(command)} failed:\n{result.stderr}")
    if output is not None:
        Path(output).write_text(result.stdout)
    return result.stdout
