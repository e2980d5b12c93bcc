"""What a log leaves open. The reader goes on with the first answer, and asks everything at the end.

The command line that it offers never guesses. It answers `unknown`, or else it says what it takes to be true.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import NamedTuple

from edge_agent.errors import InputError

UNKNOWN = "unknown"
"""An answer that claims nothing. As a unit, it leaves its column ungraded and the room incomplete."""

_SHOWN, _CASES = 30, 8


@dataclass(frozen=True)
class Answer:
    option: str
    value: str
    means: str = field(compare=False)
    """When it is the true one. After a semicolon, what it makes of the file's cells."""
    header: str | None = None
    """For `--column`."""

    @property
    def unknown(self) -> bool:
        return self.value.rpartition(":")[2] == UNKNOWN and "@" not in self.value

    def of_file(self, file: str) -> "Answer":
        return replace(self, header=f"{file}:{self.header}") if self.header else self

    def __str__(self) -> str:
        if self.header is None:
            return f"{self.option} {shlex.quote(self.value)}"
        quoted = shlex.quote(f"{self.header}={self.value}")
        return f"{self.option} {quoted}" if quoted.startswith("'") else f"{self.option} '{quoted}'"


def column(header: str, spec: str, means: str = "") -> Answer:
    return Answer("--column", spec, f"{header!r} {means}", header)


def ignore(header: str) -> Answer:
    return column(header, "ignore", "is of no use")


def ungraded(header: str, quantity: str = "") -> Answer:
    spec = f"{quantity.rpartition('_')[0] or quantity}:{UNKNOWN}".removeprefix(":")
    return column(header, spec, "is unknown; it is not graded, and the room is incomplete")


class Question(NamedTuple):
    text: str
    answers: tuple[Answer, ...]

    @property
    def header(self) -> str | None:
        return next((each.header for each in self.answers if each.header), None)

    @property
    def offered(self) -> tuple[Answer, ...]:
        """The answers that get a command line. To ignore a column might hide a fault."""
        unknown = tuple(each for each in self.answers if each.unknown)
        return unknown or tuple(each for each in self.answers if each.value != "ignore") or self.answers

    def insisted(self) -> "Question":
        return self._replace(answers=tuple(each for each in self.answers if not each.unknown))

    def __str__(self) -> str:
        width = max(len(str(each)) for each in self.answers)
        return self.text + "".join(f"\n    {each!s:{width}}  if {each.means}" for each in self.answers)


class Questions(InputError):
    """Every question about some logs, each with the files that raise it."""

    def __init__(self, asked: dict[Question, list[str]]) -> None:
        self._lines = [
            f"{files[0]}{f' and {len(files) - 1} more' * bool(files[1:])}: {question}"
            for question, files in [*asked.items()][:_SHOWN]
        ]
        self._lines += [f"There are {len(asked) - _SHOWN:,} more questions."] * (len(asked) > _SHOWN)
        choices: dict[tuple[str, str | None], tuple[Answer, ...]] = {}
        for offered in (question.offered for question in asked):
            choices.setdefault((offered[0].option, offered[0].header), offered)
        self._cases = [*islice(product(*choices.values()), _CASES + 1)]
        super().__init__(self.with_command([]))

    def with_command(self, command: Sequence[str]) -> str:
        """The message. It ends in `command` with an answer to every question: for each case, if few."""
        lines, cases = [*self._lines, ""], self._cases
        if cases[_CASES:]:
            lines.append("Only you can tell which answers are true. Change each that is not.")
            cases = cases[:1]
        elif cases[1:]:
            lines.append("Only you can tell which of these is true.")
        for case in cases:
            claims = [each.means.partition("; ")[0] for each in case if not each.unknown]
            claims[_SHOWN:] = ["so on"] * (len(claims) > _SHOWN)
            lead = f"If {', and '.join(claims)}" if claims else "To grade only what is sure"
            lines += [f"{lead}, run:", "  " + " ".join([*map(shlex.quote, command), *map(str, case)])]
        return "\n".join(lines)
