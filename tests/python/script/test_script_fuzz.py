"""Damaged scripts and saved IR are refused with our errors, or else are whole functions."""

import copy
import itertools
import json
import random
import re

import pytest
import script_programs
from script_programs import CPU, GPU

from tvm import tir
from tvm.error import InternalError, InvalidInputError, UnsupportedError
from tvm.ir import assert_structural_equal, load_json, save_json
from tvm.script import from_source
from tvm.script import tir as T
from tvm.script.ir_builder import IRBuilder

FUNCS = [program.func for program in (CPU | GPU).values()]
SIZES = [600, pytest.param(20_000, marks=pytest.mark.large)]
TOKEN = re.compile(r'T\.\w+|"[^"\n]*"|[\w.]+|\n *|\S| ')
WORDS = [
    *(f"T.{name}" for name in T.__all__),
    *"0 -1 0.5 1e999 9223372036854775807 None True () [] {} : , * - if not lambda".split(),
    *'"int8" "bool" "float16x4" "handle" "void" "shared" A A.data A[0:4] T.int32()'.split(),
]


def written_sources():
    """As they are in the file, with all that the printer never writes."""
    with open(script_programs.__file__) as file:
        return re.findall(r"^@T\.prim_func\n.*?(?=\n\n\n)", file.read(), re.MULTILINE | re.DOTALL)


def accepts(read, text):
    try:
        result = read(text)
    except (InvalidInputError, UnsupportedError):
        return False
    if isinstance(result, tir.PrimFunc):
        assert_structural_equal(from_source(result.script()), result)
    return True


def sort_of(token):
    return "call" if token.startswith("T.") else "word" if token[0].isalnum() else token[0]


@pytest.mark.parametrize("count", SIZES)
def test_damaged_scripts(count):
    rng, accepted = random.Random(count), 0
    sources = [TOKEN.findall(text) for text in (*written_sources(), *(f.script() for f in FUNCS))]
    for _ in range(count):
        tokens = list(rng.choice(sources))
        for _ in range(rng.choice([1, 1, 2, 4])):
            at = rng.choice([at for at, token in enumerate(tokens) if token != " "])
            alike = [each for each in (*tokens, *WORDS) if sort_of(each) == sort_of(tokens[at])]
            tokens[at] = rng.choice(rng.choice([alike, alike, alike, WORDS, [" "]]))
        accepted += accepts(from_source, "".join(tokens))
    assert count // 20 < accepted < count


@pytest.mark.parametrize("count", SIZES)
def test_damaged_json(count):
    rng, accepted = random.Random(count), 0
    documents = [json.loads(save_json(func)) for func in FUNCS]
    entries = [entry for document in documents for entry in document["objects"]]
    odd = [None, -1, 2**63, 0.5, "", "void", "handle", "int8x4", "\ud800", [], {}, [[]], True]
    for _ in range(count):
        document = copy.deepcopy(rng.choice(documents))
        for _ in range(rng.choice([1, 1, 2, 4])):
            at = rng.randrange(len(document["objects"]))
            entry, earlier = document["objects"][at], {"object": rng.randrange(at + 1)}
            if rng.random() < 0.1:
                document["objects"][at] = copy.deepcopy(rng.choice(entries))
                continue
            name = rng.choice(list(entry["fields"]))
            alike = [each["fields"][name] for each in entries if name in each["fields"]]
            entry["fields"][name] = rng.choice(
                rng.choice([alike, alike, odd, [earlier, [earlier]]])
            )
        text = json.dumps(document)
        accepted += accepts(
            load_json, text[: rng.randrange(len(text))] if rng.random() < 0.02 else text
        )
    assert count // 20 < accepted < count


def test_every_name_with_operands_of_every_sort():
    buffer = tir.decl_buffer((4,))
    types = ("handle", "bool", "boolx4", "uint8", "int32x4", "float16", "float32x4")
    operands = [*(tir.Var("x", dtype) for dtype in types), T.prefetch(buffer[0]), "handle", 1]
    for name in T.__all__:
        for args in (*itertools.product(operands), *itertools.product(operands, repeat=2)):
            try:
                with IRBuilder():
                    getattr(T, name)(*args)
            except InternalError as error:
                pytest.fail(f"T.{name}{args}: {error}")
            except Exception:
                pass  # The parser reports any other as a mistake in the script.
