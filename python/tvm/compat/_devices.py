"""The kinds of device that only Apache TVM has. Programs name them to ask whether they exist."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_ABSENT = ("aocl", "aocl_sw_emu", "ext_dev", "hexagon", "sdaccel", "vpi", "webgpu")


@dataclass(frozen=True)
class AbsentDevice:
    """Whatever needs a device refuses it."""

    kind: str
    exist: bool = False


def device(ours: Callable[..., Any], device_type: Any, index: int | None = None) -> Any:
    kind = str(device_type).partition(" ")[0]
    return AbsentDevice(kind) if kind in _ABSENT else ours(device_type, index)
