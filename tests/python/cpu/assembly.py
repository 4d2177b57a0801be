"""Finds the innermost loops in an `asm` listing for x86-64 or AArch64, and counts what they do.

Loops and spills are known by the comments that LLVM writes, since an address on the stack may also
be that of a buffer.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

FUNCTION = re.compile(r"^\t\.type\t(\S+),@function", re.MULTILINE)
BLOCK = re.compile(r"^(?:\.L(BB\w+):|(?:#|//) %bb\.\d+:)", re.MULTILINE)
MULTIPLY = re.compile(r"\t(vfn?m(add|sub)\d+p[sd]|vpmaddwd|vpdp\w+|f?ml[as]|[su]dot|smlal2?)\b")
X86_READ = re.compile(r"\t(?!lea|prefetch|nop)\w+\t[^#]*\)(\{1to\d+\})?, ")
ARM_READ = re.compile(r"\tld(\w+)\t(\{[^}]*\})?")
STORE = re.compile(r"\t(st\w+\t|v?mov\w*\t%[xyz]mm\d+, [^%#]*\()(?!.*Spill)")
# Arithmetic on one float, a move of one lane, or a call.
SCALAR_WORK = re.compile(
    r"\t((?!v?broadcast|v?mov|vp)\w+s[sd]|v?cvt\w*s[sd]2\w+|vp(insr|extr)\w|v(insert|extract)ps|callq?"
    r"|bl|[su]mov)\t|\t(f|[su]cvtf)\w*\t[hsdwx]\d|\tmov\t[^/]*\.[bhs]\["
)
VECTOR_SPILL = re.compile(r"(%[xyz]mm|\t[qdsv]\d).*(Spill|Reload)")
SPILL = re.compile(r"Spill|Reload")


@dataclass
class Loop:
    function: str
    instructions: list[str]

    def count(self, pattern):
        return sum(bool(re.search(pattern, line)) for line in self.instructions)

    @property
    def multiplies(self):
        """Of vectors, and each with its addition."""
        return self.count(MULTIPLY)

    def multiplies_of(self, register):
        return self.count(MULTIPLY.pattern + r"[^#/]*" + register)

    @property
    def loads(self):
        """Of registers: Arm's instructions may fill several."""
        total = self.count(X86_READ)
        for match in filter(None, map(ARM_READ.match, self.instructions)):
            total += 2 if match[1] in ("p", "np") else 1 + (match[2] or "").count(",")
        return total

    @property
    def accumulates(self):
        """Whether it multiplies and has no results but the sums that it leaves in registers."""
        return self.multiplies > 0 and self.count(STORE) == 0

    @property
    def scalar_work(self):
        return self.count(SCALAR_WORK)

    @property
    def vector_spills(self):
        return self.count(VECTOR_SPILL)

    @property
    def scalar_spills(self):
        return self.count(SPILL) - self.vector_spills

    def __str__(self):
        return "\n".join([f"{self.function}:", *self.instructions])


def innermost_loops(assembly):
    return [
        Loop(function, instructions)
        for function, text in _pieces(FUNCTION, assembly)
        for instructions in _innermost_loops(text)
    ]


def _innermost_loops(function):
    headers, bodies = [], defaultdict(list)
    for label, text in _pieces(BLOCK, function):
        if "This Inner Loop Header" in text:
            headers.append(label)
        elif member := re.search(r"in Loop: Header=(\w+)", text):
            label = member[1]
        bodies[label] += re.findall(r"^\t[a-z{].*", text, re.MULTILINE)
    return [bodies[header] for header in headers]


def _pieces(heading, text):
    parts = heading.split(text)
    return zip(parts[1::2], parts[2::2], strict=True)
