"""Operators that draw random numbers. The `options` are as for the other new tensors."""

from collections.abc import Sequence
from typing import Any

import torch

from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend._lowering.randomness import Draws
from tvm.relax.frontend._lowering.term import Operand, Term
from tvm.relax.frontend.torch._call import Call, Converter, table


def _draws(call: Call, shape: Sequence[Size], generator: Any = None) -> Draws:
    if generator is not None:
        raise UnsupportedError("it cannot draw from a torch.Generator")
    key = call.scope.randomness.key(call.builder, None, call.scope.trips)
    return Draws(call, key, shape, call.dtype)


def rand(call: Call, shape: list[Size], *options: Any) -> Term:
    """Rounding to 16 bits must not give 1."""
    below_one = 1 - torch.finfo(getattr(torch, call.dtype)).eps / 2
    return _draws(call, shape).uniform().at_most(below_one)


def randn(call: Call, shape: list[Size], *options: Any) -> Term:
    return _draws(call, shape).normal()


def randint(call: Call, low: Size, high: Size, shape: list[Size], *options: Any) -> Term:
    return (_draws(call, shape).words() % (high - low)).cast("int64") + low


def randperm(call: Call, count: Size, *options: Any) -> Term:
    return call.results("top_k", _draws(call, [count]).words(), axis=0, k=[count], largest=False)[1]


def like(draw: Converter) -> Converter:
    return lambda call, x, *options: draw(call, x.shape)


def uniform(call: Call, x: Term, low: float, high: float, generator: Any) -> Term:
    return _draws(call, x.shape, generator).uniform() * (high - low) + low


def normal(call: Call, x: Term, mean: float, deviation: float, generator: Any) -> Term:
    return _draws(call, x.shape, generator).normal() * deviation + mean


def bernoulli(call: Call, x: Term, chance: Operand, generator: Any = None) -> Term:
    draws = _draws(call, x.shape, generator).uniform()
    return draws < call.term(chance, draws.dtype)


def dropout(call: Call, x: Term, chance: float, train: bool | None) -> list[Term]:
    if train is False:
        return [x, call.full(x.shape, 1, "bool")]
    kept = bernoulli(call, x, 1 - chance)
    return [call.promoted(x) * kept * (0.0 if chance == 1 else 1 / (1 - chance)), kept]


CONVERTERS = table(
    {
        "bernoulli": lambda call, x, generator: bernoulli(call, x, x, generator),
        "bernoulli.p bernoulli.Tensor": bernoulli,
        "native_dropout": dropout,
        "normal_functional": normal,
        "rand": rand,
        "rand_like": like(rand),
        "randint": lambda call, *rest: randint(call, 0, *rest),
        "randint.low": randint,
        "randn": randn,
        "randn_like": like(randn),
        "randperm": randperm,
        "uniform": uniform,
    }
)
