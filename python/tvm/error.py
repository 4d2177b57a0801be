"""The exceptions that libtvm raises, one for each party that can be at fault."""

__all__ = ["DeviceError", "InternalError", "InvalidInputError", "TVMError", "UnsupportedError"]


class TVMError(RuntimeError):
    """Any failure in libtvm. The message names the cause and, if there is one, the remedy."""


class InvalidInputError(TVMError, ValueError, TypeError):
    """A model, file or argument is wrong."""


class UnsupportedError(TVMError, NotImplementedError):
    """The input is valid, but this build cannot handle it."""


class DeviceError(TVMError):
    """The machine is missing something or ran out of it."""


class InternalError(TVMError):
    """A bug in libtvm."""
