"""Writes docs/operators.md."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import onnx
from node_cases import DISPUTED, NodeCase
from verdicts import Outcome, Verdict

from tvm.relax.frontend.onnx._model import is_supported
from tvm.relax.frontend.onnx._operators import CONVERTERS

PAGE = Path(__file__).parents[2] / "docs" / "operators.md"

Results = list[tuple[NodeCase, Verdict]]


def pass_rate(results: Results) -> str:
    outcomes = [verdict.outcome for case, verdict in results if not case.exclusion()]
    passed = outcomes.count(Outcome.PASS)
    return f"{passed} of the {len(outcomes)} in scope ({passed / max(len(outcomes), 1):.1%})"


def all_operators() -> list[str]:
    """The standard's, and those of other domains that have a converter."""
    standard = {schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain}
    return sorted(standard | set(CONVERTERS), key=lambda name: ("." in name, name))


def supports(operator: str) -> bool:
    domain, _, name = operator.rpartition(".")
    return is_supported(onnx.NodeProto(op_type=name, domain=domain))


def write_page(results: Results) -> None:
    outcomes = defaultdict(list)
    for case, verdict in results:
        if not case.exclusion():
            outcomes[case.operator].append(verdict.outcome)
    excluded = Counter(filter(None, (case.exclusion() for case, _ in results)))
    operators = all_operators()
    operators += sorted(outcomes.keys() - operators)
    lines = [
        "# ONNX operators",
        "",
        "`make conformance` writes this page. [The importer's page](onnx.md) has the limits.",
        "",
        f"Of the node tests in onnx {onnx.__version__}, libtvm passes {pass_rate(results)}.",
        "It refuses the others with an error, but for those that it answers differently:",
        "",
        *(f"- `{name}`: {reason}." for name, reason in DISPUTED.items()),
        "",
        "These are out of scope:",
        "",
        *(f"- {reason}: {count}" for reason, count in sorted(excluded.items())),
        "",
        "DFT and STFT have an absolute tolerance of 1e-3. The tests of an operator include those",
        "that run its function body in its place.",
        "",
        "## Supported",
        "",
        *_table(filter(supports, operators), outcomes),
        "",
        "## Refused by name",
        "",
        *_table((name for name in operators if not supports(name)), outcomes),
    ]
    PAGE.write_text("\n".join(lines) + "\n")


def _table(operators: Iterable[str], outcomes: dict[str, list[Outcome]]) -> list[str]:
    rows = ["| Operator | Tests passed |", "|---|---|"]
    for name in operators:
        own = outcomes.get(name)
        tally = f"{own.count(Outcome.PASS)} of {len(own)}" if own else "it has none in scope"
        rows.append(f"| {name} | {tally} |")
    return rows
