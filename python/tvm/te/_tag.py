"""Labels for operations."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tvm.error import InvalidInputError

_current: ContextVar[str] = ContextVar("tag", default="")


@contextmanager
def tag_scope(tag: str) -> Iterator[None]:
    """Gives `tag` to the operations that are made inside. It is also a decorator."""
    token = _current.set(tag_in_scope(tag))
    try:
        yield
    finally:
        _current.reset(token)


def tag_in_scope(tag: str) -> str:
    outer = _current.get()
    if tag and outer:
        raise InvalidInputError(f'the tag "{tag}" is inside the tag_scope "{outer}"')
    return tag or outer
