"""What the table can say of a name, besides that it stands for another."""

from typing import NamedTuple


class Missing(NamedTuple):
    """We do not offer it."""

    nearest: str


class Wrapped(NamedTuple):
    """We have it, and its calls go to `adapter(ours, *args, **kwargs)`."""

    adapter: str


Entry = str | Missing | Wrapped
