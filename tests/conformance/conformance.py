"""Runs the node tests of the onnx package, and fails on any wrong answer or crash."""

import argparse
import os
import re
import sys
import textwrap
from collections import Counter

from node_cases import load_cases
from operator_page import pass_rate, write_page
from verdicts import Outcome, judge_apart


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*", help="only the tests of these")
    parser.add_argument("-k", dest="pattern", help="only tests whose names match this pattern")
    parser.add_argument("--target", help="in place of this machine's CPU")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")

    cases = load_cases()
    if unknown := set(options.operators) - {case.operator for case in cases}:
        parser.error(f"there are no node tests for {', '.join(sorted(unknown))}")
    chosen = [
        case
        for case in cases
        if (not options.operators or case.operator in options.operators)
        and re.search(options.pattern or "", case.name)
    ]
    if not chosen:
        parser.error("no node test matches")

    results = []
    for case, verdict in judge_apart(chosen, options.target, options.jobs):
        results.append((case, verdict))
        if verdict.outcome in (Outcome.WRONG, Outcome.CRASHED):
            detail = textwrap.indent(verdict.detail.strip(), "    ")
            print(f"{verdict.outcome.name} {case.name}\n{detail}", flush=True)
        elif verdict.outcome is Outcome.REFUSED and not case.exclusion():
            print(f"refused {case.name}: {' '.join(verdict.detail.split())}", flush=True)

    counts = Counter(verdict.outcome for _, verdict in results)
    faults = counts[Outcome.WRONG] + counts[Outcome.CRASHED]
    print(
        f"Of {len(results)} tests, passed {pass_rate(results)}. "
        f"{counts[Outcome.DISPUTED]} were disputed, "
        f"{counts[Outcome.WRONG]} wrong and {counts[Outcome.CRASHED]} crashed."
    )
    if not faults and len(chosen) == len(cases) and options.target is None:
        write_page(results)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
