"""The --input-shapes option."""

import argparse
import re

#: A name may hold colons and spaces, so an entry ends only at a list of integers.
_ENTRY = re.compile(r"(.+?):\s*\[\s*((?:-?[0-9]+\s*,\s*)*(?:-?[0-9]+)?)\s*\][\s,]*")


def parse_input_shapes(text: str) -> dict[str, list[int]]:
    """Reads "image:[1,3,224,224] mask:[1,-1]"."""
    shapes: dict[str, list[int]] = {}
    rest = text.strip()
    while rest or not shapes:
        entry = _ENTRY.match(rest)
        if entry is None or re.search(r":\s*\[", entry[1]):
            raise argparse.ArgumentTypeError(
                f'cannot read {rest!r}. Write shapes as "image:[1,3,224,224] mask:[1,128]"'
            )
        name, shape = entry[1], [int(size) for size in entry[2].split(",") if size.strip()]
        if name in shapes:
            raise argparse.ArgumentTypeError(f"{name!r} is given twice")
        if any(size < -1 for size in shape):
            raise argparse.ArgumentTypeError(
                f"{name!r} has the shape {shape}, but only -1 may be negative"
            )
        shapes[name] = shape
        rest = rest[entry.end() :]
    return shapes


def as_shape_dict(shapes: dict[str, list[int]]) -> dict[str, list[int | str]]:
    """For the importer, with a symbol of its own in the place of each -1."""
    return {
        name: [f"{name}_{axis}" if size == -1 else size for axis, size in enumerate(shape)]
        for name, shape in shapes.items()
    }
