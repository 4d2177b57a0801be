"""Naming devices. A name may be of a device that is absent: see Device.exist."""

from typing import NamedTuple

from tvm import _runtime
from tvm._runtime import Device
from tvm.error import InvalidInputError


class DeviceListing(NamedTuple):
    """What this build finds of one kind of device."""

    kind: str
    devices: list[str]
    why_absent: str


def list_devices() -> list[DeviceListing]:
    """For each kind of device, a description of those found, or else why none was."""
    return [DeviceListing(*listing) for listing in _runtime.list_devices()]


def device(device_type: str | Device, index: int | None = None) -> Device:
    """The device of a name such as "cpu", "cuda:1" or "llvm"."""
    kind, colon, number = str(device_type).partition(":")
    if not colon:
        return Device(kind, index or 0)
    if not number.isdecimal() or index not in (None, int(number)):
        raise InvalidInputError(
            f"{str(device_type)!r} with index={index} names no device. "
            "Write device('cpu', 0) or device('cpu:0')."
        )
    return Device(kind, int(number))


def cpu(dev_id: int = 0) -> Device:
    """The host."""
    return Device("cpu", dev_id)


def cuda(dev_id: int = 0) -> Device:
    """An NVIDIA GPU."""
    return Device("cuda", dev_id)


def metal(dev_id: int = 0) -> Device:
    """An Apple GPU."""
    return Device("metal", dev_id)


def opencl(dev_id: int = 0) -> Device:
    """An OpenCL device."""
    return Device("opencl", dev_id)


def rocm(dev_id: int = 0) -> Device:
    """An AMD GPU."""
    return Device("rocm", dev_id)


def vulkan(dev_id: int = 0) -> Device:
    """A Vulkan device."""
    return Device("vulkan", dev_id)
