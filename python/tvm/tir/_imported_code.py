"""LLVM IR that is linked into a function's library. The function's attributes hold the texts."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tvm._compiler import PrimFunc
from tvm.error import InvalidInputError, UnsupportedError

IMPORT_LLVM = "pragma_import_llvm"


def llvm_text(source: Any, may_read_files: bool = True) -> str:
    """`source` is the text itself, or the path of a .ll file."""
    text = getattr(source, "value", source)
    if not isinstance(text, str | os.PathLike):
        raise InvalidInputError(f"import_llvm takes LLVM IR, or a .ll file's path, not {source!r}")
    text = str(text)
    if text.endswith(".bc"):
        raise UnsupportedError(f"import_llvm cannot take the bitcode {text}. Use llvm-dis")
    if not text.endswith(".ll"):
        return text
    if not may_read_files:
        raise InvalidInputError(f"from_source reads no file. Give import_llvm the text of {text}")
    try:
        return Path(text).read_text(errors="replace")
    except OSError as error:
        raise InvalidInputError(f"import_llvm cannot read {text}: {error.strerror}") from None


def with_imports(func: PrimFunc, texts: Iterable[str]) -> PrimFunc:
    for text in dict.fromkeys(texts):
        count = sum(key.startswith("tir.import_llvm") for key in func.attrs)
        func = func.with_attr(f"tir.import_llvm.{count}", text)
    return func
