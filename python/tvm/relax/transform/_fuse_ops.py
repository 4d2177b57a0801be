"""Groups calls of kernels into functions.

The compiler fuses by its own rules, whatever is grouped here, unless a kernel is then edited.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tvm.ir import GlobalVar, IRModule
from tvm.relax._constant import Constant
from tvm.relax._expr import Call, DataflowVar, ShapeExpr, Var
from tvm.relax._function import Binding, DataflowBlock, Function, SeqExpr, VarBinding
from tvm.relax._inference import matched_sizes, size_variables
from tvm.relax._rewriting import map_sequences, with_kinds
from tvm.relax._source_operators import called_kernel
from tvm.relax._substitution import substitute
from tvm.relax._walk import post_order, variables_used_by
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.struct_info import TensorStructInfo
from tvm.relax.transform._pass import rewriting_pass
from tvm.relax.transform._patterns import OP_PATTERN, Pattern
from tvm.transform import Pass, PassContext

PRIMITIVE = "Primitive"
_MOST_MEMBERS = 64
_LONGEST_NAME = 80


@dataclass(eq=False)
class _Group:
    """Only the last member's value is used outside it."""

    members: list[Binding]
    pattern: int


def _extends_epilogue(producer: int, consumer: int) -> bool:
    is_simple = producer <= Pattern.BROADCAST or producer == Pattern.TAKES_EPILOGUE
    return is_simple and consumer <= Pattern.BROADCAST


def _moves_into_reader(producer: int, consumer: int) -> bool:
    return producer <= Pattern.INJECTIVE and consumer <= Pattern.REDUCTION


def FuseOps(fuse_opt_level: int = -1) -> Pass:
    """Moves each group of `call_tir`s in a dataflow block into a function marked "Primitive".

    It goes by the kernels' "op_pattern". At level 0, by default the context's, it joins nothing.
    """

    def fused(function: Function, builder: BlockBuilder) -> Function:
        level = PassContext.current().opt_level if fuse_opt_level == -1 else fuse_opt_level
        if level == 0 or function.attrs.get(PRIMITIVE):
            return function

        def of_block(block: Any) -> Any:
            return _fused_block(block, builder) if isinstance(block, DataflowBlock) else block

        result: Function = map_sequences(function, lambda sequence: sequence._map(of_block))
        return result

    return rewriting_pass("FuseOps", fused)


def _fused_block(block: DataflowBlock, builder: BlockBuilder) -> DataflowBlock:
    mod = builder.get()
    groups = {each: _Group([each], _pattern_of(each, mod)) for each in block.bindings}
    readers: dict[Var, list[Binding]] = defaultdict(list)
    for binding in block.bindings:
        for variable in variables_used_by(binding):
            readers[variable].append(binding)

    def join(may_join: Callable[[int, int], bool]) -> None:
        for binding in reversed(block.bindings):
            own, theirs = groups[binding], {groups[each] for each in readers[binding.var]}
            if not isinstance(binding.var, DataflowVar) or len(theirs) != 1 or own in theirs:
                continue
            (other,) = theirs
            is_small = len(own.members) + len(other.members) <= _MOST_MEMBERS
            if is_small and may_join(own.pattern, other.pattern):
                other.members[:0], other.pattern = own.members, max(own.pattern, other.pattern)
                groups.update(dict.fromkeys(own.members, other))

    # A product has the first claim on the elementwise calls after it.
    join(_extends_epilogue)
    join(_moves_into_reader)
    places = {binding: place for place, binding in enumerate(block.bindings)}
    bindings = []
    for binding in block.bindings:
        members = sorted(groups[binding].members, key=places.__getitem__)
        if binding is members[-1]:
            bindings.append(outlined(members, builder) if len(members) > 1 else binding)
    return block._with(bindings=bindings)


def _pattern_of(binding: Binding, mod: IRModule) -> int:
    func = called_kernel(binding.value, mod)
    if func is None or not all(map(_has_own_shape, post_order(binding))):
        return Pattern.OPAQUE
    return int(func.attrs.get(OP_PATTERN, Pattern.OPAQUE))


def _has_own_shape(node: Any) -> bool:
    return not isinstance(node, TensorStructInfo) or isinstance(node.shape, ShapeExpr)


def outlined(
    members: Sequence[Binding],
    builder: BlockBuilder,
    attrs: Mapping[str, Any] | None = None,
    binds_constants: bool = False,
) -> Binding:
    """Adds the function, and gives the binding that calls it."""
    own = {member.var for member in members}
    nodes = post_order(*(member.value for member in members))
    passed = Var if binds_constants else Var | Constant
    arguments: list[Any] = [x for x in nodes if isinstance(x, passed) and x not in own]
    infos = [argument.struct_info for argument in arguments]
    given = matched_sizes(infos, infos)
    if unbound := [size for size in size_variables(*members) if size not in given]:
        arguments.append(ShapeExpr(unbound))
    params = [Var(getattr(x, "name_hint", "param"), x.struct_info) for x in arguments]
    last = members[-1]
    kinds = {variable: Var if variable is last.var else DataflowVar for variable in own}
    body = with_kinds(SeqExpr([DataflowBlock(members)], last.var), kinds)
    body = substitute(body, dict(zip(arguments, params, strict=True)), {})
    function = Function(params, body, attrs={PRIMITIVE: True, **(attrs or {})})

    calls = (member.value for member in members if isinstance(member.value, Call))
    name = "_".join(["fused", *map(_name_of, calls)])[:_LONGEST_NAME]
    return VarBinding(last.var, Call(builder.add_func(function, name), arguments))


def _name_of(call: Call) -> str:
    """That of its kernel, or else of its operator."""
    kernels = (x.name_hint for x in (call.op, *call.args[:1]) if isinstance(x, GlobalVar))
    return next(kernels, str(getattr(call.op, "name", "call"))).replace(".", "_")
