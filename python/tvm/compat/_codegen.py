"""`tvm.target.codegen`."""

import tvm
from tvm.error import UnsupportedError

__all__ = ["llvm_version_major"]


def llvm_version_major(allow_none: bool = False) -> int | None:
    major = tvm.support.libinfo().get("LLVM_VERSION", "").partition(".")[0]
    if not (major.isdecimal() or allow_none):
        raise UnsupportedError("this build has no LLVM")
    return int(major) if major.isdecimal() else None
