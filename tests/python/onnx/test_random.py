"""The random operators, against their distributions."""

import math

import numpy as np
import pytest
from onnx_harness import assert_same, compile_model, parse

from tvm.error import InvalidInputError

COUNT = 20000


def assert_follows(samples, distribution):
    """By Kolmogorov and Smirnov's test, at a significance of 1e-6."""
    expected = np.array([distribution(value) for value in np.sort(samples.ravel())])
    gap = np.abs(expected - (np.arange(samples.size) + 0.5) / samples.size).max()
    assert gap < 2.7 / math.sqrt(samples.size)


def assert_frequency(events, chance):
    assert abs(events.mean() - chance) <= 5 * math.sqrt(chance * (1 - chance) / events.size)


def assert_unrelated(*samples):
    correlations = np.corrcoef([each.ravel() for each in samples]) - np.eye(len(samples))
    assert np.abs(correlations).max() < 5 / math.sqrt(samples[0].size)


def test_distributions(target):
    model = parse(f"""(float[n, 3] chances, float[2, 3] logits) =>
        (float[?] u, float[?, 3] v, float[?, 3] g, bool[?, 3] b, int32[2, ?] m) {{
        u = RandomUniform <shape = [{COUNT}], low = -1.0, high = 3.0> ()
        v = RandomUniformLike(chances)
        g = RandomNormalLike <mean = 1.0, scale = 2.0> (chances)
        b = Bernoulli <dtype = 9> (chances)
        m = Multinomial <sample_size = {COUNT}> (logits) }}""")
    chances = np.tile(np.array([0, 0.3, 1], np.float32), (COUNT, 1))
    logits = np.array([[100, 100 + math.log(3), -np.inf], [-np.inf, 0, 0]], np.float32)
    u, v, g, b, m = compile_model(model, target)(chances, logits)
    assert [each.dtype.name for each in (u, v, g, b, m)] == [*["float32"] * 3, "bool", "int32"]
    assert_follows(u, lambda value: (value + 1) / 4)
    assert_follows(v, lambda value: value)
    assert_follows(g, lambda value: (1 + math.erf((value - 1) / math.sqrt(8))) / 2)
    assert_unrelated(u, *v.T, *g.T)
    for events, chance in zip(b.T, [0, 0.3, 1], strict=True):
        assert_frequency(events, chance)
    for (row, number), chance in np.ndenumerate([[0.25, 0.75, 0], [0, 0.5, 0.5]]):
        assert_frequency(m[row] == number, chance)


def test_nodes_trips_and_calls_all_draw_anew(target):
    draw = f"RandomNormal <shape = [{COUNT}]> ()"
    model = parse(f"""() => (float[?] a, float[?] b, float[2, ?] trips) <int64 two = {{2}}> {{
        a = {draw}  b = {draw}
        trips = Loop <body = step (int64 i, bool c) => (bool go, float[?] y) {{
            go = Identity(c)  y = {draw} }}> (two, "") }}""")
    run = compile_model(model, target)
    assert_unrelated(*[each for a, b, trips in (run(), run()) for each in (a, b, *trips)])


def test_a_seed_decides_the_draws():
    def draws(*seeds):
        nodes = [
            f"y{i} = RandomUniform <shape = [{COUNT}], dtype = 11, seed = {seed}> ()"
            for i, seed in enumerate(seeds)
        ]
        return compile_model(parse(f"() => (double y0, double y1) {{ {' '.join(nodes)} }}"))()

    first = draws(1.0, 2.0)
    assert_same(draws(2.0, 1.0), first[::-1])
    assert_unrelated(*first)
    assert_follows(first[0], lambda value: value)


def test_dropout_in_training():
    run = compile_model(
        parse("""(float[n] x, float ratio, bool training) => (float[n] y, bool[n] mask) {
            y, mask = Dropout(x, ratio, training) }""")
    )
    x = np.arange(COUNT, dtype=np.float32)
    y, mask = run(x, np.array(0.75, "f"), np.array(True))
    assert_frequency(mask, 0.25)
    assert_same([y], [4 * x * mask])
    assert_same(run(x, np.array(0.75, "f"), np.array(False)), [x, np.ones(COUNT, bool)])
    with pytest.raises(InvalidInputError, match=r"the ratio is not in \[0, 1\)"):
        run(x, np.array(1, "f"), np.array(True))
