"""Imports functions of tensors through torch.export, and compares them with PyTorch's results."""

import torch

import tvm
from tvm.relax.frontend.torch import from_exported_program


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def export(function, *inputs, dynamic=None):
    """`dynamic` has an entry for each input."""
    return torch.export.export(Function(function), inputs, dynamic_shapes=dynamic and [dynamic])


def compiled(module):
    """Takes and gives PyTorch's tensors."""
    main = tvm.relax.VirtualMachine(tvm.compile(module, target="llvm"), tvm.cpu())["main"]
    return lambda *inputs: [torch.from_dlpack(y) for y in main(*inputs)]


def imported(program, **options):
    return compiled(from_exported_program(program, **options))


def leaves(result):
    return [torch.as_tensor(y) for y in torch.utils._pytree.tree_leaves(result)]


def assert_same(actual, expected):
    """In shape and type, and within PyTorch's own tolerance for each type."""
    torch.testing.assert_close(leaves(actual), leaves(expected), equal_nan=True)
