"""Runs clang-tidy on the most recently changed sources, since all of them would take too long."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def git(*arguments: str) -> list[str]:
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).splitlines()


def recent_sources(build: Path) -> list[Path]:
    """The sources and tests that the build compiles, the newest change first."""
    commands = json.loads((build / "compile_commands.json").read_text())
    compiled = {Path(command["file"]).resolve() for command in commands}
    changed = [
        *git("ls-files", "--others", "--exclude-standard"),
        *git("diff", "--name-only", "HEAD"),
        *git("log", "--name-only", "--format="),
    ]
    return [ROOT / name for name in dict.fromkeys(changed) if ROOT / name in compiled]


def is_tidy(source: Path, build: Path) -> bool:
    command = ["clang-tidy-14", "--quiet", "-p", str(build), str(source)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build configured without precompiled headers")
    parser.add_argument("--count", type=int, default=40, help="how many files to check")
    options = parser.parse_args()

    sources = recent_sources(options.build)[: options.count]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(lambda source: is_tidy(source, options.build), sources))
    print(f"clang-tidy: {passed} of {len(sources)} files pass")
    return 0 if passed == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
