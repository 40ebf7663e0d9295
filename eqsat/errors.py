"""The errors that bad input causes. The command line prints them without a traceback."""

from __future__ import annotations

EXCERPT_REACH = 60


class EqsatError(ValueError):
    """Input that eqsat cannot use."""


class SourceError(EqsatError):
    """A fault at one place in a text, shown with a caret."""

    def __init__(self, message: str, text: str, offset: int, origin: str = "") -> None:
        super().__init__(message, text, offset, origin)
        self.message = message
        self.text = text
        self.offset = offset
        self.origin = origin

    def within(self, origin: str) -> SourceError:
        """The same fault, labelled with where its text came from, such as `my.rules:12`."""
        return SourceError(self.message, self.text, self.offset, origin)

    def __str__(self) -> str:
        before = self.text[: self.offset].rpartition("\n")[2].replace("\t", " ")
        after = self.text[self.offset :].partition("\n")[0].rstrip()
        if len(before) > EXCERPT_REACH:
            before = "..." + before[-EXCERPT_REACH:]
        if len(after) > EXCERPT_REACH:
            after = after[:EXCERPT_REACH] + "..."
        label = f"{self.origin}: " if self.origin else ""
        return f"{label}{self.message}\n  {before}{after}\n  {' ' * len(before)}^"


class LimitError(EqsatError):
    """Input past one of the limits in `eqsat.limits`."""
