"""The files that torch.export.save writes."""

from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram

from tvm.error import InvalidInputError, TVMError
from tvm.ir import IRModule
from tvm.relax.frontend._survey import Survey, as_blockers
from tvm.relax.frontend.torch._numbers import in_our_names
from tvm.relax.frontend.torch._program import (
    decomposed,
    from_exported_program,
    output_names,
    refuse_mutation,
)
from tvm.relax.frontend.torch._support import unsupported_nodes


def from_file(path: Path) -> IRModule:
    return from_exported_program(_load(path), unwrap_unit_return_tuple=True)


def survey_file(path: Path) -> Survey:
    """The nodes' arguments are tried only once every operator is supported."""
    program = decomposed(_load(path))
    found = Survey(blockers=as_blockers(unsupported_nodes(program.graph_module)))
    examples = {node.name: node.meta.get("val") for node in program.graph.nodes}
    signature = program.graph_signature
    inputs = {x: examples[x] for x in signature.user_inputs if x in examples}
    outputs = [examples.get(y, y) for y in signature.user_outputs if y is not None]
    names = output_names(len(outputs), unwrap=True)
    sizes: dict[Any, str] = {}
    found.inputs = {name: _type_of(name, x, sizes) for name, x in inputs.items()}
    found.outputs = {name: _type_of(name, y, sizes) for name, y in zip(names, outputs, strict=True)}
    try:
        refuse_mutation(program)
        if not found.blockers:
            from_exported_program(program, run_ep_decomposition=False)
    except TVMError as error:
        found.blockers.append(str(error))
    return found


def _load(path: Path) -> ExportedProgram:
    with path.open("rb") as file:
        try:
            return torch.export.load(file)
        except Exception as error:  # PyTorch has no one exception for a file that it cannot read.
            raise InvalidInputError(f"PyTorch cannot load {path}: {error}") from None


def _type_of(name: str, example: Any, sizes: dict[Any, str]) -> str:
    """A size with a symbol that `sizes` lacks is named after this value, and is added there."""
    if not isinstance(example, torch.Tensor):
        if isinstance(example, torch.SymInt):
            sizes.setdefault(example.node.expr, name)
        return "float64[]" if isinstance(example, float | torch.SymFloat) else "int64[]"
    shape = []
    for axis, size in enumerate(example.shape):
        formula = size.node.expr if isinstance(size, torch.SymInt) else size
        if getattr(formula, "free_symbols", set()) - sizes.keys():
            sizes.setdefault(formula, f"{name}_{axis}")
        shape.append(sizes.get(formula) or in_our_names(formula, sizes))
    return f"{str(example.dtype).removeprefix('torch.')}[{', '.join(shape)}]"
