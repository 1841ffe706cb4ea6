"""Errors whose message is all that the user needs to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class CurvtoolError(Exception):
    """Shown by the command line as one line, without a traceback."""


class InputError(CurvtoolError, ValueError):
    """A file, option or config that cannot be used. The message names it and the cause."""


class TrainingError(CurvtoolError, RuntimeError):
    """Training could not go on."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `word`."""
    close = get_close_matches(word, list(known), n=1)
    return f"; did you mean {close[0]}?" if close else ""
