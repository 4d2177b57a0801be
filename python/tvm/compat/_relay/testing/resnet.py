"""ResNets whose units normalize first (He and others, "Identity Mappings", 2016)."""

from collections.abc import Sequence
from typing import Any

from tvm.compat import _relay as relay
from tvm.compat._relay.testing import layers
from tvm.compat._relay.testing.init import create_workload
from tvm.error import InvalidInputError

__all__ = ["get_net", "get_workload"]

_EPSILON = 2e-5
#: For each depth, how many units each stage has.
_UNITS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
    200: (3, 24, 36, 3),
    269: (3, 30, 48, 8),
}


def _stages(num_layers: int, height: int) -> tuple[int, Sequence[int], bool]:
    """The first width, the units of each stage, and whether those have a bottleneck."""
    if height > 28 and num_layers in _UNITS:
        return 64, _UNITS[num_layers], num_layers >= 50
    has_bottleneck = num_layers >= 164
    units, left_over = divmod(num_layers - 2, 9 if has_bottleneck else 6)
    if height > 28 or left_over or units < 1:
        raise InvalidInputError(f"no ResNet has {num_layers} layers for images {height} high")
    return 16, [units] * 3, has_bottleneck


def _activated(x: Any, name: str, layout: str) -> Any:
    axis = layout.index("C")
    return relay.nn.relu(layers.batch_norm_infer(x, name=name, axis=axis, epsilon=_EPSILON))


def _unit(
    x: Any, name: str, convolutions: Sequence[tuple[int, int]], stride: int | None, layout: str
) -> Any:
    """Each convolution is its channels and size. With a stride, the shortcut is one too."""
    shortcut = x
    for number, (channels, size) in enumerate(convolutions, 1):
        x, step = _activated(x, f"{name}_bn{number}", layout), 1
        if number == 1 and stride:
            step = stride
            shortcut = layers.square_conv(x, f"{name}_sc", convolutions[-1][0], 1, step, layout)
        x = layers.square_conv(x, f"{name}_conv{number}", channels, size, step, layout)
    return x + shortcut


def get_net(
    batch_size: int,
    num_classes: int,
    num_layers: int = 50,
    image_shape: Sequence[int] = (3, 224, 224),
    layout: str = "NCHW",
    dtype: str = "float32",
) -> Any:
    x = relay.var("data", shape=(batch_size, *image_shape), dtype=dtype)
    x = layers.batch_norm_infer(
        x, name="bn_data", axis=layout.index("C"), epsilon=_EPSILON, scale=False
    )
    height = image_shape[layout.index("H") - 1]
    width, units, has_bottleneck = _stages(num_layers, height)
    if height <= 32:
        x = layers.square_conv(x, "conv0", width, 3, 1, layout)
    else:
        x = _activated(layers.square_conv(x, "conv0", width, 7, 2, layout), "bn0", layout)
        x = relay.nn.max_pool2d(x, (3, 3), (2, 2), padding=(1, 1), layout=layout)
    for stage, count in enumerate(units):
        inner = width << stage
        convolutions = (
            [(inner, 1), (inner, 3), (4 * inner, 1)] if has_bottleneck else [(inner, 3)] * 2
        )
        for unit in range(count):
            stride = None if unit else 2 if stage else 1
            x = _unit(x, f"stage{stage + 1}_unit{unit + 1}", convolutions, stride, layout)
    pooled = relay.nn.global_avg_pool2d(_activated(x, "bn1", layout), layout)
    return layers.classifier(relay.nn.batch_flatten(pooled), "fc1", num_classes)


def get_workload(
    batch_size: int = 1,
    num_classes: int = 1000,
    num_layers: int = 18,
    image_shape: Sequence[int] = (3, 224, 224),
    layout: str = "NCHW",
    dtype: str = "float32",
) -> Any:
    """The module and its weights."""
    return create_workload(get_net(batch_size, num_classes, num_layers, image_shape, layout, dtype))
