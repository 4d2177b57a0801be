"""A perceptron with two hidden layers."""

from collections.abc import Sequence
from typing import Any

from tvm.compat import _relay as relay
from tvm.compat._relay.testing import layers
from tvm.compat._relay.testing.init import create_workload

__all__ = ["get_net", "get_workload"]


def get_net(
    batch_size: int,
    num_classes: int = 10,
    image_shape: Sequence[int] = (1, 28, 28),
    dtype: str = "float32",
) -> Any:
    x = relay.nn.batch_flatten(relay.var("data", shape=(batch_size, *image_shape), dtype=dtype))
    for name, units in (("fc1", 128), ("fc2", 64)):
        x = relay.nn.relu(layers.dense_add_bias(x, units=units, name=name))
    return layers.classifier(x, "fc3", num_classes)


def get_workload(
    batch_size: int,
    num_classes: int = 10,
    image_shape: Sequence[int] = (1, 28, 28),
    dtype: str = "float32",
) -> Any:
    """The module and its weights."""
    return create_workload(get_net(batch_size, num_classes, image_shape, dtype))
