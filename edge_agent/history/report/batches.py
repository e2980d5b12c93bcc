"""Reads a building's logs some files at a time, where that changes nothing, so that a year fits in memory."""

from collections.abc import Callable, Iterator
from pathlib import Path

from edge_agent.history.log import Log
from edge_agent.history.reading.options import Options
from edge_agent.history.reading.outdoors import is_outdoors

_BYTES = 100_000_000


def in_batches(files: list[Path], options: Options, read: Callable[[list[Path]], Log]) -> Iterator[Log]:
    """Only if the files have one header and each is a room of its own. Else, one log of them all."""
    gardens = [each for each in files if is_outdoors(each.stem)]
    rooms = [each for each in files if each not in gardens]
    count = min(_size(rooms) // _BYTES + 1, len(rooms) // 2)
    of_one = ("@", *(f"{each}:" for each in files))  # Such an answer would be unknown to the other batches.
    chosen = options.rooms or any(each.startswith(of_one) for each in options.columns)
    if count > 1 and not chosen and len({each.stem for each in rooms}) == len(rooms) and _alike(rooms):
        batches = [
            rooms[len(rooms) * part // count : len(rooms) * (part + 1) // count] for part in range(count)
        ]
        logs = [read([*batches[0], *gardens])]  # In a list, so that nothing here holds on to it.
        if logs[0].rooms == sorted(each.stem for each in batches[0]):
            yield logs.pop()
            yield from (read([*batch, *gardens]) for batch in batches[1:])
            return
        logs.clear()
    yield read(files)


def _size(files: list[Path]) -> int:
    """0 if any is not a plain file: the reader says what is wrong with it."""
    return sum(each.stat().st_size for each in files) if all(map(Path.is_file, files)) else 0


def _alike(files: list[Path]) -> bool:
    def header(path: Path) -> bytes:
        with path.open("rb") as file:
            return file.readline(10_000)

    try:
        return len({*map(header, files)}) == 1
    except OSError:
        return False
