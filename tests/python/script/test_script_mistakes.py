"""A mistake is shown where it is, and a text can do nothing but define functions."""

import inspect
import textwrap

import pytest

from tvm.error import InvalidInputError, UnsupportedError
from tvm.script import from_source
from tvm.script import tir as T

HEADER = '@T.prim_func\ndef main(A: T.Buffer((4, 4), "float32"), h: T.handle, k: T.int32):\n'


def read(body):
    return from_source(HEADER + textwrap.indent(body, "    "))


def test_the_file_the_line_and_a_caret():
    line = inspect.currentframe().f_lineno + 6
    with pytest.raises(InvalidInputError) as caught:

        @T.prim_func
        def main(A: T.Buffer((4, 4), "float32")):
            for i in range(4):
                A[i, 0] = len("é") + A[i]

    assert str(caught.value).splitlines() == [
        f"{__file__}:{line}:38: A has the shape [4, 4], so it needs 2 indices, but got 1",
        '                    A[i, 0] = len("é") + A[i]',
        "                                         ^^^^",
    ]


@pytest.mark.parametrize(
    ("body", "marked", "message"),
    [
        ("A[0, 0] = B[0]", "B", "B is not defined"),
        ("A[0, 0] = T.expp(1.0)", "T.expp", "nearest name is T.exp"),
        ("A[0, 0] = 1 + k / 2", "k / 2", "ambiguous"),
        ("A[0, 0.5] = 1", "A[0, 0.5]", "is an integer"),
        ("A[0, 0] = = 1", "=", "invalid syntax"),
        ("for i in [1, 2]: pass", "[1, 2]", "runs over range"),
        ("for i in T.vectorized(k): pass", "T.vectorized(k)", "constant extent"),
        ("for i, j in T.grid(1, 2, 3): pass", "i, j", "2 names get 3 values"),
        ("for i in T.thread_binding(4, 'x'): pass", "T.thread_binding(4, 'x')", "threadIdx"),
        ("for i in range(4): pass\nA[i, 0] = 0", "i", "i is not defined"),
        ("if A[0, 0]: pass", "A[0, 0]", "not bool"),
        ("v = T.axis.spatial(4, 0)", "T.axis.spatial(4, 0)", "inside a T.block"),
        ("with T.block():\n v = T.axis.remap('S', [k])", "T.axis.remap('S', [k])", "no loop's"),
        (
            "for i in range(4):\n with T.block('b'):\n  v = T.axis.S(4, i)\n  A[v, i] = 0",
            "with T.block('b'):",
            "cannot use the variable i",
        ),
        ("n = T.int32()\nA[n, 0] = 0", "n", "nothing gives n a value"),
        ("n = T.int32()\nB = T.match_buffer(h, (n + 1,))", "n", "nothing gives n a value"),
        ("B = T.match_buffer(k, (4,))", "T.match_buffer(k, (4,))", "T.handle parameter"),
        ("B = T.match_buffer(A[0, 0:2], (3,))", "T.match_buffer(A[0, 0:2], (3,))", "not match"),
        ("s = 0\nfor i in range(4): s += A[i, 0]", "s", "s: T.float32"),
        ("s = 0\nfor i in T.parallel(4): s += 1", "s", "run at once"),
        ("while k > 0: k = k - 1", "k", "k cannot change"),
        ("import os", "import os", "no such statement"),
    ],
)
def test_mistakes_are_marked(body, marked, message):
    with pytest.raises(InvalidInputError, match=message) as caught:
        read(body)
    *_, text, carets = str(caught.value).splitlines()
    assert text[carets.index("^") : len(carets)] == marked


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 1", "returns nothing"),
        ("B = T.alloc_buffer((4,), scope='wmma.matrix_a')", "wmma.matrix_a"),
        ("B = T.alloc_buffer((4,), axis_separators=[1])", "axis_separators"),
        ("with T.block(): T.block_attr({'pragma_import_c': ''})", "pragma_import_c"),
    ],
)
def test_what_is_missing_is_refused_by_name(body, message):
    with pytest.raises(UnsupportedError, match=message):
        read(body)


@pytest.mark.parametrize(
    "text",
    [
        "import os",
        "from tvm import runtime",
        "from tvm.script import from_source",
        "open('file')",
        "__import__('os')",
        "eval('1')",
        "T.grid.__globals__",
        "T.difflib",
        "T.tir",
        "tvm.runtime",
        "tvm.script.sys",
        "tvm.script.from_source",
        "T.Buffer.mro",
        "'{0.__class__}'.format",
        "(x for x in [1]).gi_frame",
        "T.macro(T.grid)",
        "I.ir_module(T.axis)",
        "class A(int): pass",
        "while True: pass",
        "9 ** 9 ** 9",
        "1 << 10 ** 12",
        "[0] * 10 ** 12",
        "'%999999999999d' % 1",
        "f'{1:999999999999}'",
        "list(range(10 ** 12))",
        "list(T.let)",
        "[0 for i in range(9999) for j in range(9999)]",
        "a = [0]\n" + "a = [a, a]\n" * 80,
        "a = 'a'\n" + "a = a + a\n" * 80,
        "f = lambda f: f(f)\nf(f)",
        "f = lambda f, n: n and f(f, n - 1) + f(f, n - 1)\nf(f, 40)",
        "(" * 5000 + ")" * 5000,
        "-" * 5000 + "1",
        "1" + "+1" * 50_000,
        "\0",
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_a_text_is_not_python(text):
    with pytest.raises(InvalidInputError):
        from_source(f"{text}\n{HEADER}    pass")
