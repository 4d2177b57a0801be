"""Traces the methods of a model into functions of Relax."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tvm import relax, tir
from tvm.error import InvalidInputError
from tvm.ir import IRModule
from tvm.relax._inference import size_variables, with_sizes
from tvm.relax._walk import has_effect
from tvm.relax.frontend.nn import spec
from tvm.relax.frontend.nn._tensor import Parameter, Tensor, builder, unwrapped


class Exporter:
    def __init__(self, model: Any, specs: Any, embeds_weights: bool) -> None:
        """The weights become constants, or else inputs."""
        self._embeds_weights = embeds_weights
        checked = spec.ModuleSpec.from_raw(specs, model)
        self.methods = dict(zip(checked.method_names, checked.method_specs, strict=True))
        self.parameters: list[tuple[str, Parameter]] = list(model.named_parameters())
        self._sizes: dict[str, tir.Var] = {}

    def export(self) -> IRModule:
        bb = relax.BlockBuilder()
        for name, method in self.methods.items():
            self._sizes = {}
            with self._parameters_restored(), bb.function(name):
                self._trace(method)
        mod = bb.get()
        for name, method in self.methods.items():
            mod[name] = _finished(mod[name], method)
        return relax.transform.ConvertToDataflow(min_size=1)(mod)

    def _trace(self, method: spec.MethodSpec) -> None:
        pairs = zip(method.arg_names, method.arg_specs, strict=True)
        inputs = {name: (relax.Var(name, self._struct_info(name, x)), x) for name, x in pairs}
        weights = self._bind_weights(method.param_mode)
        result = method.method(**{name: _argument(*pair) for name, pair in inputs.items()})
        params = [*(variable for variable, _ in inputs.values()), *weights]
        builder().emit_func_output(() if result is None else unwrapped(result), params)

    @contextmanager
    def _parameters_restored(self) -> Iterator[None]:
        placeholders = [parameter._expr for _, parameter in self.parameters]
        try:
            yield
        finally:
            for (_, parameter), placeholder in zip(self.parameters, placeholders, strict=True):
                parameter._expr = placeholder

    def _bind_weights(self, mode: str) -> list[relax.Var]:
        """Gives the function's parameters for them."""
        if mode == "none":
            return []
        if self._embeds_weights:
            for name, parameter in self.parameters:
                if parameter.data is None:
                    raise InvalidInputError(f'the parameter "{name}" has no data')
                parameter._expr = relax.const(parameter.data)
            return []
        names = [name.replace(".", "_") for name, _ in self.parameters]
        infos = [self._shared(parameter._expr.struct_info) for _, parameter in self.parameters]
        variables = params = list(map(relax.Var, names, infos))
        if mode == "packed":
            params = [relax.Var("packed_params", relax.TupleStructInfo(infos))]
            variables = list(map(builder().emit, params[0], names))
        for (_, parameter), variable in zip(self.parameters, variables, strict=True):
            parameter._expr = variable
        return params

    def _struct_info(self, name: str, described: Any) -> Any:
        if isinstance(described, spec.Tuple):
            elements = enumerate(described.elements)
            return relax.TupleStructInfo([self._struct_info(f"{name}_{i}", x) for i, x in elements])
        if isinstance(described, spec.Int):
            return self._shared(relax.ShapeStructInfo([tir.Var(name, "int64")]))
        return self._shared(Tensor.placeholder(described.shape, described.dtype)._expr.struct_info)

    def _shared(self, info: Any) -> Any:
        """Within one method, sizes of one name are the same."""
        sizes = {size: self._sizes.setdefault(size.name, size) for size in size_variables(info)}
        return with_sizes(info, sizes)


def _argument(variable: Any, described: Any) -> Any:
    if isinstance(described, spec.Tuple):
        fields = (builder().emit(field, variable.name_hint) for field in variable)
        items: Sequence[Any] = list(map(_argument, fields, described.elements))
        return items if isinstance(described.elements, list) else tuple(items)
    if isinstance(described, spec.Int):
        return variable.struct_info.values[0]
    return Tensor(_expr=variable)


def _finished(function: relax.Function, method: spec.MethodSpec) -> relax.Function:
    attrs = {**function.attrs, "num_input": len(method.arg_names)}
    return function._with(attrs=attrs, is_pure=not has_effect(function.body))
