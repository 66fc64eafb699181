from collections.abc import Iterator
from contextlib import contextmanager


class ConnormError(ValueError):
    """A fault in the user's input or set-up. The message gives the cause and the fix."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the place, such as a file and line, before the message of an error raised inside."""
    try:
        yield
    except ConnormError as error:
        raise ConnormError(f"{place}: {error}") from None
