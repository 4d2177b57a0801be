"""The common layers. Their parameters have PyTorch's names and shapes."""

from collections.abc import Sequence
from typing import Any

from tvm.error import InvalidInputError
from tvm.relax.frontend.nn import op
from tvm.relax.frontend.nn._effects import IOEffect, KVCache
from tvm.relax.frontend.nn._module import Module
from tvm.relax.frontend.nn._tensor import Parameter, Tensor

__all__ = [
    "Conv1D",
    "Conv2D",
    "Conv3D",
    "ConvTranspose1D",
    "Embedding",
    "GELU",
    "GroupNorm",
    "IOEffect",
    "Identity",
    "KVCache",
    "LayerNorm",
    "Linear",
    "RMSNorm",
    "ReLU",
    "SiLU",
]


class Identity(Module):
    def forward(self, x: Tensor) -> Any:
        return x


class ReLU(Module):
    def forward(self, x: Tensor) -> Any:
        return op.relu(x)


class SiLU(Module):
    def forward(self, x: Tensor) -> Any:
        return op.silu(x)


class GELU(Module):
    def forward(self, x: Tensor) -> Any:
        return op.gelu(x)


class Linear(Module):
    """`x @ weight.T + bias`. The sums and the bias are of `out_dtype`, if that is given."""

    def __init__(
        self,
        in_features: Any,
        out_features: Any,
        bias: bool = True,
        dtype: str | None = None,
        out_dtype: str | None = None,
    ) -> None:
        self.in_features, self.out_features, self.out_dtype = in_features, out_features, out_dtype
        self.weight = Parameter((out_features, in_features), dtype)
        self.bias = Parameter((out_features,), out_dtype or dtype) if bias else None

    def forward(self, x: Tensor) -> Any:
        product = op.matmul(x, op.permute_dims(self.weight), self.out_dtype)
        return product if self.bias is None else product + self.bias

    def to(self, dtype: str | None = None) -> None:
        self.weight.to(dtype)
        if self.bias is not None and self.out_dtype is None:
            self.bias.to(dtype)


class _Convolution(Module):
    _rank: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int | Sequence[int],
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
        dtype: str | None = None,
        data_layout: str | None = None,
    ) -> None:
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise InvalidInputError(
                f"{in_channels} and {out_channels} channels do not divide into {groups} groups"
            )
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.stride, self.padding, self.dilation = stride, padding, dilation
        window = [kernel_size] * self._rank if isinstance(kernel_size, int) else list(kernel_size)
        self.kernel_size = kernel_size if self._rank == 1 else window
        self.data_layout = data_layout or "NC" + "DHW"[-self._rank :]
        self.weight = Parameter((out_channels, in_channels // groups, *window), dtype)
        self.bias = Parameter((out_channels,), dtype) if bias else None

    def forward(self, x: Tensor) -> Any:
        convolve = (op.conv1d, op.conv2d, op.conv3d)[self._rank - 1]
        window = self.stride, self.padding, self.dilation
        return convolve(x, self.weight, self.bias, *window, self.groups, self.data_layout)


class Conv1D(_Convolution):
    _rank = 1


class Conv2D(_Convolution):
    _rank = 2


class Conv3D(_Convolution):
    _rank = 3


class ConvTranspose1D(Module):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        stride: int = 1,
        padding: int = 0,
        output_padding: int = 0,
        dilation: int = 1,
        groups: int = 1,
        bias: bool = True,
        dtype: str | None = None,
    ) -> None:
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride, self.dilation = kernel_size, stride, dilation
        self.padding, self.output_padding = padding, output_padding
        self.weight = Parameter((in_channels, out_channels // groups, kernel_size), dtype)
        self.bias = Parameter((out_channels,), dtype) if bias else None

    def forward(self, x: Tensor) -> Any:
        window = self.stride, self.padding, self.output_padding, self.dilation
        return op.conv1d_transpose(x, self.weight, self.bias, *window, self.groups)


class LayerNorm(Module):
    def __init__(
        self,
        normalized_shape: Any,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        dtype: str | None = None,
    ) -> None:
        self.normalized_shape, self.eps = normalized_shape, eps
        self.elementwise_affine = elementwise_affine
        shape = (
            normalized_shape if isinstance(normalized_shape, list | tuple) else [normalized_shape]
        )
        self.weight = Parameter(shape, dtype) if elementwise_affine else None
        self.bias = Parameter(shape, dtype) if elementwise_affine else None

    def forward(self, x: Tensor) -> Any:
        return op.layer_norm(x, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(Module):
    def __init__(
        self,
        hidden_size: int,
        axes: Any,
        epsilon: float = 1e-5,
        bias: bool = True,
        dtype: str | None = None,
    ) -> None:
        self.axes, self.epsilon = axes, epsilon
        self.weight = Parameter((hidden_size,), dtype)
        self.bias = Parameter((hidden_size,), dtype) if bias else None

    def forward(self, x: Tensor) -> Any:
        scaled = op.rms_norm(x, self.weight, self.axes, self.epsilon)
        return scaled if self.bias is None else scaled + self.bias


class GroupNorm(Module):
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        dtype: str | None = None,
    ) -> None:
        self.num_groups, self.num_channels, self.eps = num_groups, num_channels, eps
        self.weight = Parameter((num_channels,), dtype) if affine else None
        self.bias = Parameter((num_channels,), dtype) if affine else None

    def forward(self, x: Tensor, channel_axis: int = 1, axes: Sequence[int] | None = None) -> Any:
        weights = self.weight, self.bias
        return op.group_norm(x, self.num_groups, *weights, self.eps, channel_axis, axes)


class Embedding(Module):
    def __init__(self, num: Any, dim: Any, dtype: str | None = None) -> None:
        self.num, self.dim = num, dim
        self.weight = Parameter((num, dim), dtype)

    def forward(self, x: Tensor) -> Any:
        return op.take(self.weight, x, axis=0)
