"""Sequences of passes, by name."""

from collections.abc import Callable
from typing import Any, TypeVar

from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax import transform
from tvm.target import Target
from tvm.transform import Pass, Sequential

__all__ = ["get_default_pipeline", "get_pipeline", "register_pipeline"]

_Maker = TypeVar("_Maker", bound=Callable[..., Any])


def _zero(*, enable_warning: bool = False) -> Pass:
    passes = [
        transform.LegalizeOps(enable_warning=enable_warning),
        transform.AnnotateTIROpPattern(),
        transform.FoldConstant(),
        transform.FuseOps(),
        transform.FuseTIR(),
    ]
    return Sequential(passes, name="zero")


def _default_build() -> Pass:
    """The rest of Apache TVM's is the work of `tvm.compile`."""
    return Sequential([transform.LegalizeOps(), transform.ToNonDataflow()], name="default_build")


def _static_shape_tuning(**options: Any) -> Pass:
    raise UnsupportedError(
        'there is no tuner. Leave out "static_shape_tuning": tvm.compile chooses fast kernels'
    )


_makers: dict[str, Callable[..., Any]] = {
    "zero": _zero,
    "default": _default_build,
    "default_build": _default_build,
    "static_shape_tuning": _static_shape_tuning,
}


def get_pipeline(name: str = "zero", **kwargs: Any) -> Any:
    """The pass that the function of this name makes of `kwargs`."""
    if name not in _makers:
        raise InvalidInputError(f"there is no pipeline {name!r}, only {', '.join(_makers)}")
    return _makers[name](**kwargs)


def register_pipeline(name: str) -> Callable[[_Maker], _Maker]:
    """Decorates a function that makes a pass, for `get_pipeline` and `tvm.compile`."""

    def register(maker: _Maker) -> _Maker:
        if name in _makers:
            raise InvalidInputError(f"there is a pipeline {name!r} already")
        _makers[name] = maker
        return maker

    return register


def get_default_pipeline(target: Target | str) -> Pass:
    """It is "zero" for every target, since `tvm.compile` schedules the kernels."""
    Target(target)
    return _zero()
