"""What ONNX Runtime's execution providers mean here."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import tvm
from tvm.error import DeviceError, UnsupportedError
from tvm.runtime import Device

Options = Mapping[str, Any]
Provider = str | tuple[str, Options]

PROVIDERS = {
    "CPUExecutionProvider": "cpu",
    "CUDAExecutionProvider": "cuda",
    "ROCMExecutionProvider": "rocm",
    "TensorrtExecutionProvider": "cuda",
    "MIGraphXExecutionProvider": "rocm",
}


def choose_device(providers: Sequence[Provider], options: Sequence[Options] | None) -> Device:
    """That of the first provider that this machine has."""
    for position, provider in enumerate(providers):
        name, own = (provider, {}) if isinstance(provider, str) else provider
        settings = dict(options[position] if options and position < len(options) else own)
        if name not in PROVIDERS:
            raise UnsupportedError(f"unknown provider {name!r}. Choose from {', '.join(PROVIDERS)}")
        device = tvm.device(PROVIDERS[name], int(settings.pop("device_id", 0)))
        if not device.exist:
            continue
        if settings:
            warnings.warn(f"libtvm has no use for the options {list(settings)}", stacklevel=3)
        return device
    raise DeviceError(f"this machine has a device for none of {providers}. `tvmc info` says why")
