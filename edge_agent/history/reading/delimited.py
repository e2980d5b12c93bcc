"""Finds the header and the separator of a CSV file or its kin, and splits its rows into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

import polars as pl

from edge_agent.errors import InputError
from edge_agent.history.reading.headers import meaning, unit_named
from edge_agent.history.reading.notes import LINE, TOO_LONG, Notes, NothingToRead
from edge_agent.history.reading.options import Options
from edge_agent.history.reading.vocabulary import A_LEVEL, WEIGHTING_ABOVE

MAX_COLUMNS = 2000
MAX_HEADERS = 100
"""How often a file's header may change."""
SLACK_CELLS = 10**6
"""Empty cells that a table may hold beyond those that its size accounts for."""
HEAD = 2**18
"""The header is within this many characters, and `HEAD_LINES`, of the top."""
HEAD_LINES = 100

_SEPARATORS = ",;\t| "
_SCORED = 100
_STRAY = 20
_ROLE = 2
"""What a role adds to a row's score; twice that for a time beside a reading. A quantity or a unit adds 1."""
_UNDER = 2
"""A header may go on in so many rows."""
_DATUM = re.compile(r"[-+]?[\d.,]+|\d+[-/.]\d+[-/.]\d+.*")


class Header(NamedTuple):
    score: tuple[bool, int, int] = (False, 0, 0)
    line: int = 0
    separator: str = ","
    cells: tuple[str, ...] = ()
    above: tuple[str, ...] = ()


def _cells(line: str, separator: str) -> tuple[str, ...]:
    line = line.lstrip("# ") if separator == " " else line  # As gnuplot marks a header.
    cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return tuple(cell.strip() for cell in cells)


def _score(cells: tuple[str, ...], options: Options) -> tuple[bool, int, int]:
    """How much like a header a row is. A title has few cells, and data has numbers."""
    distinct = [*dict.fromkeys(filter(None, cells))]  # A title may stand again over each column.
    if _is_data(distinct, options):
        return False, 0, 0
    named = distinct[:_SCORED]
    known = sum(1 + bool(each.unit) for each in map(options.meaning, named) if each.quantity)
    roles = {options.role(cell) for cell in named} - {None}
    complete = "time" in roles and (known > 0 or "value" in roles)
    return len(cells) > 1, known + bool(known) + _ROLE * (len(roles) + 2 * complete), len(distinct)


def _is_data(cells: list[str], options: Options) -> bool:
    """A header may have a stray number, or end in the numbers of bands: `Time, LAeq, 31.5, 63`."""
    if any(re.search(r"(?<!Unnamed): -?\d+(\.\d+)?( \S+)?$", cell[:100]) for cell in cells[:1]):
        return True  # "CO2: 500 ppm".
    data = [cell for cell in cells if _DATUM.fullmatch(cell)]
    if not data or any(len(cell) > 6 for cell in data):
        return bool(data)
    return _STRAY * len(data) > len(cells) and options.role(cells[0]) != "time"


def _goes_on(header: Header, rows: list[tuple[str, ...]], options: Options) -> bool:
    """Whether the last of `rows` only changes the columns of a log that `header` began, with data between."""
    return (
        rows[:1] == [header.cells]
        and any(options.role(cell) == "time" and cell in rows[-1] for cell in header.cells)
        and any(options.meaning(cell).quantity for cell in header.cells)
        and any(_DATUM.fullmatch(cell) for row in rows for cell in row)
    )


def _best_header(text: str, options: Options) -> Header:
    best = Header()
    lines = re.split(r"\r\n?|\n", text[:HEAD].lstrip("\ufeff"), maxsplit=HEAD_LINES)[:HEAD_LINES]
    for separator in _SEPARATORS:
        if separator == " " and best.score[0]:
            break
        rows = [_cells(line, separator) for line in lines]
        for number, cells in enumerate(rows):
            score = _score(cells, options)
            if score[1] and score > best.score and not _goes_on(best, rows[best.line : number + 1], options):
                # A header is split by a separator if and only if most rows under it are.
                split = [len(row) > 1 for row in rows[number + 1 :] if any(row)]
                if not split or (2 * sum(split) >= len(split)) == (len(cells) > 1):
                    best = Header(score, number, separator, cells, rows[number - 1] if number else ())
    return best


def blocks(
    first: str, rest: Iterator[tuple[int, str]], options: Options, notes: Notes
) -> Iterator[pl.DataFrame]:
    """`first` is the top of the file, and `rest` its other runs of lines with their numbers."""
    header = _best_header(first, options)
    if not header.cells:
        yield from _without_header(first, rest, options, notes)
        return
    separator, names, changes = header.separator, distinct_names(header.cells), -1
    # Exports that were joined end to end repeat the header, perhaps with other columns or units.
    word = next((cell for cell in header.cells if options.role(cell) == "time"), max(header.cells, key=len))
    again = re.compile(rf"{re.escape(word[:100])}(?<!\w{re.escape(word[:100])}).*\n")
    number = rf'(?:^|[{separator}])[ "]?[-+]?\d(?![\d.]* ?k?Hz)|\d:\d\d'
    no_data = re.compile(rf"(?m)(?:(?!.*(?:{number})).*\n){{0,{_UNDER}}}")
    known: dict[tuple[str, str], tuple[list[str], list[str]] | None] = {}
    *titles, table = first.split("\n", header.line)
    weighting, named = re.search(WEIGHTING_ABOVE, "\n".join(titles)), set[str]()
    for line, text in chain([(header.line + 1, table)], rest):
        text, start, rows = _whole_rows(text, line, separator, notes), 0, []
        for match in again.finditer(text):
            begin, end = text.rfind("\n", 0, match.start()) + 1, match.end()
            lines = text[begin : end - 1], next(no_data.finditer(text, end))[0]
            if lines not in known:
                known[lines] = found = _header_in(*lines, header, options, named)
                if found and weighting:
                    found[0][:] = (_weighted(name, weighting[1]) for name in found[0])
            if begin < start or not (found := known[lines]):
                continue
            rows.append(text[start:begin])
            start = end + sum(map(len, found[1]))
            if found[0] != names or changes < 0:
                if (changes := changes + 1) > MAX_HEADERS:
                    raise InputError(
                        f"The header changes over {MAX_HEADERS} times, the limit. Split the file."
                    )
                yield from _block(body := "".join(rows), line, separator, names, options, notes)
                line, names, rows = line + body.count("\n"), found[0], []
            rows.append("\n" * (1 + len(found[1])))  # The rows keep their line numbers.
        yield from _block("".join([*rows, text[start:]]), line, separator, names, options, notes)


def _weighted(name: str, letter: str) -> str:
    """A title may say that the sound levels are not in dB(A)."""
    unsaid = meaning(name).quantity == "sound_dba" and not re.search(rf"{A_LEVEL}|(?i:db\W?a)", name)
    return f"{name} {letter}-weighted" if unsaid else name


def _header_in(
    line: str, under: str, first: Header, options: Options, named: set[str]
) -> tuple[list[str], list[str]] | None:
    """If `line` is a header: its names, and the lines of `under` in which it goes on, as with units.

    `named` gathers the words that had to be looked up, which is slow.
    """
    cells = _cells(line, first.separator)
    if cells[1:] and not _is_data([*filter(None, cells)], options):
        named.update(cells[:_SCORED])
        if len(named) > 2 * MAX_COLUMNS:
            raise InputError(
                f"Lines like a header name over {MAX_COLUMNS:,} columns, the limit. Split the file."
            )
    if cells != first.cells and _score(cells, options)[1] <= _ROLE:
        return None
    rows = [cells]
    for each in (lines := under.splitlines(keepends=True)):
        row = _cells(each, first.separator)
        times = [cell for cell in row if options.role(cell) == "time"]
        units = any(unit_named(cell) or options.meaning(cell).unit for cell in row)
        indented = any(row) and bool(cells[0]) and not row[0]
        if not ({*cells}.isdisjoint(times) and (times or units or indented)):
            break
        rows.append(row)
    return _names(first.above, *rows), lines[: len(rows) - 1]


def _without_header(
    first: str, rest: Iterator[tuple[int, str]], options: Options, notes: Notes
) -> Iterator[pl.DataFrame]:
    """Rows of numbers under unknown words, or under nothing: then a column is named by its place."""
    lines = first[:HEAD].split("\n", HEAD_LINES)[:HEAD_LINES]
    for separator in ";\t|, ":
        rows = [_cells(line, separator) for line in lines if line.strip()]
        data = [row for row in rows if row[1:] and any(map(_DATUM.fullmatch, row[1:]))]
        if data and 2 * len(data) >= len(rows):
            width = Counter(map(len, data)).most_common(1)[0][0]
            headed = len(rows[0]) == width and not any(map(_DATUM.fullmatch, rows[0]))
            names = distinct_names(rows[0] if headed else [""] * width)
            top = first.replace(first.strip().partition("\n")[0], "", 1) if headed else first
            for line, text in chain([(1, top)], rest):
                text = _whole_rows(text, line, separator, notes)
                yield from _block(text, line, separator, names, None, notes)
            return
    top = first.strip().partition("\n")[0][:80]
    raise NothingToRead(
        f"No row near the top has a known header; the file starts with {top!r}. Add a row such as "
        "time,temperature_c,co2_ppm. If the letters look wrong, save the file as UTF-8."
    )


def _whole_rows(text: str, line: int, separator: str, notes: Notes) -> str:
    """A logger that was stopped while it wrote may leave 2 where it meant 21.5."""
    if text.endswith("\n"):
        return text
    *_, before, last = ["", *text.rsplit("\n", 2)]
    if 0 < len(_cells(last, separator)) < len(_cells(before, separator)):
        notes.count("rows", "cut short at the end of the file", pl.Series([line + text.count("\n")]))
        return text.removesuffix(last)
    return text + "\n"


def _names(above: tuple[str, ...], cells: tuple[str, ...], *under: tuple[str, ...]) -> list[str]:
    """Join the rows under a header to it. Tell repeated headers apart by the row above, or by a number."""
    if all(re.match(rf"{place}[:.)] ?\D", cell) for place, cell in enumerate(cells, 1)):  # "2:Time".
        cells = tuple(re.sub(r"^\d+. ?", "", cell) for cell in cells)
    repeats = max(Counter(filter(None, cells)).values())
    groups: list[str] = []
    if 1 < repeats <= len({*above} - {""}):
        for cell in above:  # A merged cell leaves blanks to its right.
            groups.append(cell or "".join(groups[-1:]))
    joined = [" ".join(filter(None, parts)) for parts in zip_longest(groups, cells, *under)]
    return distinct_names(joined[: len(cells)])


def distinct_names(headers: Sequence[str]) -> list[str]:
    """A column with no header is `column 3`, and the second `Temp` is `Temp #2`."""
    if len(headers) > MAX_COLUMNS:
        raise InputError(
            f"The file has {len(headers):,} columns, and the limit is {MAX_COLUMNS:,}. Export fewer."
        )
    seen: Counter[str] = Counter()
    names: dict[str, None] = {}
    for place, header in enumerate(headers, 1):
        name = stem = header or f"column {place}"
        while name in names:
            seen[stem] += 1
            name = f"{stem} #{seen[stem] + 1}"
        names[name] = None
    return [*names]


def check_filled(rows: int, columns: int, characters: int) -> None:
    """Each row takes memory for every column, however short it is."""
    if rows * columns > SLACK_CELLS + 4 * characters:
        raise InputError(
            f"There are {columns:,} columns, but most rows have only a few cells. Export fewer columns."
        )


def _block(
    text: str, line: int, separator: str, names: list[str], options: Options | None, notes: Notes
) -> Iterator[pl.DataFrame]:
    """`options` is None where there is no header."""
    if not text or text.isspace():
        return
    check_filled(text.count("\n"), len(names), len(text))
    # Two spare columns catch rows with more cells than the header.
    cells = _parse(text, line, separator, len(names) + 2)
    shift = int(bool(options and _numbered(cells.head(1000), names, options)))
    too_long = cells.select(
        pl.any_horizontal(map(_filled, range(len(names) + shift, len(names) + 2)))
    ).to_series()
    if too_long.any():
        notes.count("rows", TOO_LONG, cells[LINE].filter(too_long))
        cells = cells.filter(~too_long)
    yield pl.DataFrame([cells[LINE], *(cells[str(at + shift)].alias(name) for at, name in enumerate(names))])


def _filled(column: int) -> pl.Expr:
    return pl.col(str(column)).str.strip_chars().fill_null("") != ""


def _numbered(cells: pl.DataFrame, names: list[str], options: Options) -> bool:
    """Whether each row starts with its number, which has no header. R writes tables so."""
    width = max((at for at, name in enumerate(names, 1) if name != f"column {at}"), default=0)
    counts = cells["0"].drop_nulls().str.strip_chars().cast(pl.Float64, strict=False).drop_nulls()
    return (
        bool(options.role(names[0]) or options.meaning(names[0]).quantity)
        and 2 * min(len(counts), cells.select(_filled(width).sum()).item()) > cells["0"].count()
        and counts.is_between(0, 19e6).all()
        and (counts % 1 == 0).all()
        and counts.is_unique().all()
    )


def _parse(text: str, line: int, separator: str, width: int) -> pl.DataFrame:
    """Columns named by their numbers, and `LINE`."""
    if separator == " ":
        text = re.sub("(?m)^ +|(?<= ) +", "", text)
    elif '"' in text:  # Polars sees a quotation mark only at the very start of a cell.
        text = re.sub(f'[{separator}] +"', f'{separator}"', text)
    quoted = '"' in text and (text.startswith('"') or f'{separator}"' in text or '\n"' in text)
    try:
        cells = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            quote_char='"' if quoted else None,  # Else a note such as 5" duct would be refused.
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
        )
    except pl.exceptions.ComputeError:
        sound_cells = re.compile(f'(?:(?:(?:"[^"]*")+|[^"{separator}\n]*)[{separator}\n])*')
        line += text.count("\n", 0, next(sound_cells.finditer(text)).end())
        raise InputError(f"Line {line} has a quotation mark out of place. Correct or remove it.") from None
    lines = pl.row_index(LINE) + line
    if len(cells) < text.count("\n"):  # Some cells hold line breaks.
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n"))
        lines += breaks.cum_sum() - breaks
    return cells.with_columns(lines.cast(pl.UInt32))
