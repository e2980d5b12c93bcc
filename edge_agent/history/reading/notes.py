"""What the reader has to tell: how it read each column, what it left out, and what it must ask."""

from collections import Counter, defaultdict

import polars as pl

from edge_agent.errors import InputError
from edge_agent.history.reading.questions import Answer, Question

LINE = "\0line"
"""The column of line numbers. No header can have this name."""

TOO_LONG = "more cells than the header has"

_SHOWN = 5


class NothingToRead(InputError):
    """A table holds no readings at all."""


class Notes:
    def __init__(self) -> None:
        self._said: dict[str, None] = {}
        self._left_out: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._counts: Counter[tuple[str, str]] = Counter()
        self._lines: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self.questions: dict[Question, None] = {}
        self.date_orders: set[str] = set()
        """Those that fit, if the table settled its dates."""

    def say(self, sentence: str) -> None:
        self._said[sentence] = None

    def ask(self, text: str, *answers: Answer) -> None:
        """The caller goes on as if the first answer had been given."""
        self.questions[Question(text, answers)] = None

    def insist(self) -> None:
        """For a table with nothing sure to grade: ask for each guess to be confirmed, or else one unit."""
        open_ = [each for each in self.questions if each.header and each.offered[0].unknown]
        open_ = [each for each in open_ if not each.answers[0].unknown]  # Those have no guess.
        open_.sort(key=lambda each: len(each.answers))
        guessed = {each.answers[0].value: each for each in reversed(open_) if not each.insisted().offered[1:]}
        needed = guessed.values() or open_[:1]
        self.questions = {each.insisted() if each in needed else each: None for each in self.questions}

    def leave_out(self, header: str, reason: str) -> None:
        self._left_out[reason][header] = None

    def count(self, what: str, reason: str, lines: pl.Series) -> None:
        """Count "rows", or the cells of a column, that are skipped."""
        if len(lines):
            self._counts[what, reason] += len(lines)
            self._lines[what, reason] = sorted([*self._lines[what, reason], *lines.head(_SHOWN)])[:_SHOWN]

    def require_most(self, rows: int) -> None:
        """`rows` were read. A grade from the lesser part of a file would not be the room's."""
        if (skipped := self._counts["rows", TOO_LONG]) > max(rows, _SHOWN):
            raise InputError(
                f"{skipped:,} of {skipped + rows:,} rows have {TOO_LONG}, first in line "
                f"{self._lines['rows', TOO_LONG][0]}. Put a header that names each cell above that line, or "
                "quote numbers that hold the separator."
            )

    def omissions(self) -> list[str]:
        sentences = [
            f"Left out {some([repr(header) for header in headers], len(headers), 12)}: {reason}."
            for reason, headers in self._left_out.items()
        ]
        for (what, reason), count in self._counts.items():
            lines = some(list(map(str, self._lines[what, reason])), count)
            things = plural(count, "row") if what == "rows" else f"{plural(count, 'cell')} of {what}"
            sentences.append(f"Skipped {things}: {reason} (line{'s' * (count > 1)} {lines}).")
        return sentences

    def sentences(self) -> list[str]:
        return [*self._said, *self.omissions()]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some(items: list[str], total: int, most: int = _SHOWN) -> str:
    shown = items[:most]
    return ", ".join(shown) + (f" and {total - len(shown):,} more" if total > len(shown) else "")
