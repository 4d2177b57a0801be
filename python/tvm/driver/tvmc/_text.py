"""How the commands show things."""

from collections.abc import Iterable, Sequence

from tvm.runtime._printable import printable


def byte_count(count: float) -> str:
    for unit in ("bytes", "KB", "MB"):
        if count < 1000:
            return f"{count:.0f} {unit}" if unit == "bytes" else f"{count:.1f} {unit}"
        count /= 1000
    return f"{count:.2f} GB"


def print_sections(sections: Iterable[tuple[str, Sequence[str]]]) -> None:
    """Prints each heading with its lines in a column beside it."""
    rows = [
        (heading if index == 0 else "", line)
        for heading, lines in sections
        for index, line in enumerate(lines or ["none"])
    ]
    width = max(len(heading) for heading, _ in rows)
    for heading, line in rows:
        print(f"  {heading:{width}}  {printable(line)}".rstrip())
