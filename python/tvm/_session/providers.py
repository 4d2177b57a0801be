"""What ONNX Runtime's execution providers mean here."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import tvm
from tvm.error import DeviceError, InvalidInputError, UnsupportedError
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
    if isinstance(providers, str):
        raise InvalidInputError(f"providers must be a list, such as [{providers!r}]")
    for position, provider in enumerate(providers):
        name, own = (provider, {}) if isinstance(provider, str) else provider
        settings = dict(options[position] if options and position < len(options) else own)
        if name not in PROVIDERS:
            # Programs pass all that ONNX Runtime has, or a list that suits many machines.
            problem = f"unknown provider {name!r}. Choose from {', '.join(PROVIDERS)}"
            if position == len(providers) - 1:
                raise UnsupportedError(problem)
            warnings.warn(f"libtvm skips the {problem}", stacklevel=3)
            continue
        device = tvm.device(PROVIDERS[name], int(settings.pop("device_id", 0)))
        if not device.exist:
            continue
        if settings:
            warnings.warn(f"libtvm has no use for the options {list(settings)}", stacklevel=3)
        return device
    raise DeviceError(f"this machine has a device for none of {providers}. `tvmc info` says why")
