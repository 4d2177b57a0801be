"""Builds HTML in which text can only ever be text."""

import html
from typing import Any

from tvm.runtime._printable import printable


class Markup(str):
    """Already escaped."""


def element(tag: str, /, *children: str, **attributes: Any) -> Markup:
    """An underscore in an attribute's name stands for a hyphen, or ends a keyword."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{_escaped(_text(value))}"'
        for name, value in attributes.items()
    )
    content = "".join(each if isinstance(each, Markup) else _escaped(each) for each in children)
    return Markup(f"<{tag}{written}>{content}</{tag}>")


def tooltip(*lines: str) -> Markup:
    """For a shape of an SVG."""
    return element("title", Markup("\n".join(map(_escaped, lines))))


def _text(value: Any) -> str:
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _escaped(text: str) -> str:
    """ASCII, so that the page can be saved in any encoding."""
    return html.escape(printable(text)).encode("ascii", "xmlcharrefreplace").decode()
