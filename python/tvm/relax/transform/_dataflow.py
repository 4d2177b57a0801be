"""Passes that make dataflow blocks, and undo them."""

import itertools

from tvm.relax._function import Binding, BindingBlock, DataflowBlock, If, SeqExpr
from tvm.relax._rewriting import map_sequences, with_needed_outputs
from tvm.relax._walk import has_effect
from tvm.relax.transform._pass import rewriting_pass
from tvm.transform import Pass


def ToNonDataflow() -> Pass:
    """Makes every block a plain one."""

    def plain(sequence: SeqExpr) -> SeqExpr:
        return sequence._with(blocks=[BindingBlock(sequence._bindings)])

    return rewriting_pass(
        "ToNonDataflow", lambda function, _: with_needed_outputs(map_sequences(function, plain))
    )


def ConvertToDataflow(min_size: int = 2) -> Pass:
    """Makes a dataflow block of each run of `min_size` bindings without effects or branches.

    A shorter run joins a dataflow block that it touches.
    """

    def converted(sequence: SeqExpr) -> SeqExpr:
        blocks = (block for block in sequence.blocks if isinstance(block, DataflowBlock))
        already = {binding for block in blocks for binding in block.bindings}

        def fits(binding: Binding) -> bool:
            is_plain = not isinstance(binding.value, If) and not has_effect(binding.value)
            return is_plain or binding in already

        result = []
        for all_fit, members in itertools.groupby(sequence._bindings, fits):
            run = list(members)
            is_dataflow = all_fit and (len(run) >= min_size or not already.isdisjoint(run))
            result.append((DataflowBlock if is_dataflow else BindingBlock)(run))
        return sequence._with(blocks=result)

    return rewriting_pass(
        "ConvertToDataflow",
        lambda function, _: with_needed_outputs(map_sequences(function, converted)),
    )
