"""The functions that made targets, up to 0.23."""

from collections.abc import Sequence

from tvm.error import UnsupportedError
from tvm.target import Target

Options = str | Sequence[str] | None

_ARM_BOARDS = {
    "rasp4b64": "cortex-a72",
    "rk3399": "cortex-a53",
}


def _target(text: str, options: Options) -> Target:
    return Target(" ".join([text, *([options] if isinstance(options, str) else options or ())]))


def cuda(model: str = "unknown", arch: str | None = None, options: Options = None) -> Target:
    """`model` is only a label."""
    return _target(f"cuda -arch={arch}" if arch else "cuda", options)


def rocm(model: str = "unknown", options: Options = None) -> Target:
    """`model` is only a label."""
    return _target("rocm", options)


def arm_cpu(model: str = "unknown", options: Options = None) -> Target:
    """A board that runs 64-bit Linux, or whatever `options` describes."""
    if model in _ARM_BOARDS:
        return _target(f"llvm -mtriple=aarch64-linux-gnu -mcpu={_ARM_BOARDS[model]}", options)
    if model != "unknown":
        raise UnsupportedError(
            f"arm_cpu knows the boards {', '.join(_ARM_BOARDS)}, and not {model!r}. Write a target "
            'such as "llvm -mtriple=aarch64-linux-gnu -mcpu=cortex-a76"'
        )
    return _target("llvm", options)
