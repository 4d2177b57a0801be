"""The first MobileNet (Howard and others, 2017)."""

from collections.abc import Sequence
from typing import Any

from tvm.compat import _relay as relay
from tvm.compat._relay.testing import layers
from tvm.compat._relay.testing.init import create_workload

__all__ = ["get_workload", "mobile_net"]

#: The channels and the stride of each separable block.
_STEM = [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2)]
_DEEP = [*[(512, 1)] * 5, (1024, 2), (1024, 1)]
_SHALLOW = [(1024, 2), (1024, 2)]


def mobile_net(
    num_classes: int = 1000,
    data_shape: Sequence[int] = (1, 3, 224, 224),
    dtype: str = "float32",
    alpha: float = 1.0,
    is_shallow: bool = False,
    layout: str = "NCHW",
) -> Any:
    """`alpha` scales the number of channels."""

    def activated(x: Any, name: str) -> Any:
        return relay.nn.relu(layers.batch_norm_infer(x, name=name, axis=layout.index("C")))

    x, width = relay.var("data", shape=data_shape, dtype=dtype), int(32 * alpha)
    x = activated(
        layers.square_conv(x, "conv_block_1_conv", width, 3, 2, layout), "conv_block_1_bn"
    )
    for number, (channels, stride) in enumerate(_STEM + (_SHALLOW if is_shallow else _DEEP), 1):
        name = f"separable_conv_block_{number}"
        x = layers.conv2d(
            x,
            relay.var(f"{name}_weight"),
            channels=width,
            groups=width,
            kernel_size=(3, 3),
            strides=(stride, stride),
            padding=(1, 1),
            data_layout=layout,
            kernel_layout=layers.conv_kernel_layout(layout, is_depthwise=True),
        )
        width = int(channels * alpha)
        x = layers.square_conv(activated(x, f"{name}_bn1"), f"{name}_conv2", width, 1, 1, layout)
        x = activated(x, f"{name}_bn2")
    features = relay.nn.batch_flatten(relay.nn.global_avg_pool2d(x, layout))
    return layers.classifier(features, "fc", num_classes)


def get_workload(
    batch_size: int = 1,
    num_classes: int = 1000,
    image_shape: Sequence[int] = (3, 224, 224),
    dtype: str = "float32",
    layout: str = "NCHW",
) -> Any:
    """The module and its weights."""
    return create_workload(
        mobile_net(num_classes, (batch_size, *image_shape), dtype, layout=layout)
    )
