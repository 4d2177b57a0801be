"""What a tensor says of the operation that made it, and mistakes in scans."""

import pytest

from tvm import te
from tvm.error import InvalidInputError


def test_a_compute_shows_its_parts():
    n = te.var("n")
    a, b = te.placeholder((n, 4), name="A"), te.placeholder((4,), name="B")
    k = te.reduce_axis((1, 4), "k")
    c = te.compute((n,), lambda i: te.sum(a[i, k] * b[k], axis=k), "C", attrs={"mine": 1})
    assert isinstance(a.op, te.PlaceholderOp) and a.op.input_tensors == []
    assert isinstance(c.op, te.ComputeOp) and c.op.output(0) is c
    assert (c.op.name, c.op.attrs, c.op.input_tensors) == ("C", {"mine": 1}, [a, b])
    assert [axis.var.name for axis in c.op.axis] == ["i"]
    assert c.op.reduce_axis[0] is k and c.op.body[0].axis[0] is k
    assert (k.dom.min, k.dom.extent) == (1, 3)

    first, second = te.compute((4,), lambda i: (b[i] + 1, b[i] * 2))
    assert first.op is second.op and (first.op.num_outputs, second.value_index) == (2, 1)


def test_tags_and_thread_axes():
    @te.tag_scope(tag="mine")
    def tagged(**options):
        return te.compute((1,), lambda i: i, **options)

    assert tagged().op.tag == "mine"
    with pytest.raises(InvalidInputError, match="inside the tag_scope"):
        tagged(tag="other")
    assert te.compute((1,), lambda i: i).op.tag == ""
    assert te.thread_axis("blockIdx.x").thread_tag == "blockIdx.x"
    assert te.thread_axis((0, 8), "threadIdx.y").dom.extent == 8


def test_a_tensor_of_rank_0_is_an_element_beside_one():
    scale, a = te.placeholder(()), te.placeholder((3,))
    assert te.compute((3,), lambda i: scale * a[i]).op.input_tensors == [scale, a]
    assert (scale * a).shape == (3,)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (lambda state, cell, t: state[t], "not surely one of the rows before"),
        (lambda state, cell, t: state[t - 2], "not surely one of the rows before"),
        (lambda state, cell, t: cell[t - 1], "only a state can be read"),
    ],
)
def test_a_scan_reads_only_what_is_computed(row, message):
    init, state = te.placeholder((1,)), te.placeholder((5,))
    cell = te.compute((5,), lambda t: state[t - 1] * 2)
    update = te.compute((5,), lambda t: row(state, cell, t))
    with pytest.raises(InvalidInputError, match=message):
        te.create_prim_func([init, te.scan(init, update, state)])


def test_the_shapes_of_a_scan_agree():
    state = te.placeholder((5, 3))
    update = te.compute((5, 3), lambda t, i: state[t - 1, i])
    with pytest.raises(InvalidInputError, match=r"have the shape \[1, 3\]"):
        te.scan(te.placeholder((1, 4)), update, state)
