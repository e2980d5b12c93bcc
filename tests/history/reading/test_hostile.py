"""Small files that would take gigabytes or minutes, if they were read as they ask to be."""

import gzip
import io
import json
import struct
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

ROW = "2026-03-16 09:00,600\n"


def workbook(cells):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, column, value in [(0, 0, "time"), (0, 1, "co2"), (1, 0, ROW[:16]), (1, 1, 600), *cells]:
            sheet.write(row, column, value)
    return data.getvalue()


def archive(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        for name, content in parts.items():
            book.writestr(name, content)
    return data.getvalue()


def ods_row(texts, times=1):
    filled = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = "".join(filled.format(text) if text else "<table:table-cell/>" for text in texts)
    return f'<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>'


def blank(rows, columns):
    """As LibreOffice ends a sheet."""
    cell = f'<table:table-cell table:number-columns-repeated="{columns}"/>'
    return ods_row([""], rows).replace("<table:table-cell/>", cell)


def ods(more):
    rows = ods_row(["time", "co2"]) + ods_row([ROW[:16], "600"]) + more
    return archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<document><table:table table:name="Log">{rows}</table:table></document>',
        }
    )


def xlsb(cells):
    """Each cell is a row, a column and the number of a shared string."""

    def record(kind, body=b""):
        head = [(kind & 127 | 128, kind >> 7) if kind > 127 else (kind,)]
        head += [(len(body) & 127 | 128, len(body) >> 7 & 127 | 128, len(body) >> 14)]
        return b"".join(map(bytes, head)) + body

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    strings = [record(19, b"\0" + text(each)) for each in ("time", "co2", ROW[:16], "600", LONG)]
    values = [
        record(0, struct.pack("<I13x", row)) + record(7, struct.pack("<3I", column, 0, string))
        for row, column, string in [(0, 0, 0), (0, 1, 1), (1, 0, 2), (1, 1, 3), *cells]
    ]
    sheet = [record(129), record(148, struct.pack("<4I", 0, 1, 0, 1)), record(145), *values, record(146)]
    return archive(
        {
            "xl/workbook.bin": record(156, bytes(8) + text("r1") + text("Log")) + record(144) + record(157),
            "xl/_rels/workbook.bin.rels": '<R><Relationship Id="r1" Target="worksheets/sheet1.bin"/></R>',
            "xl/sharedStrings.bin": record(159, struct.pack("<2I", 5, 5)) + b"".join(strings),
            "xl/worksheets/sheet1.bin": b"".join(sheet),
        }
    )


def wide(header, cell):
    return "time" + "".join(map(header.format, range(1991))) + "\n" + cell


def changing(headers, columns, rows):
    names = ("".join(f",Wing{at}x{place} co2" for place in range(columns)) for at in range(headers))
    return "".join(f"time{each}\n" + f"{ROW[:16]}{',600' * columns}\n" * rows for each in names)


# fmt: off
FILES = {
    "far corner": (lambda: workbook([(1_048_575, 16_383, "x")]), "1,048,576 rows and 16,384 columns"),
    "far down": (lambda: workbook([(1_048_575, 20, 1)]), "1,048,576 rows and 21 columns"),
    "ods": (lambda: ods(blank(1_048_570, 16_384)), "1 rows"),
    "ods far corner": (lambda: ods(blank(1_048_570, 1) + ods_row([""] * 16_000 + ["x"])), "spread over"),
    "ods one row again": (lambda: ods(ods_row([LONG], 10**6)), "unpacks to over"),
    "ods spaces": (lambda: ods(ods_row(['<text:s text:c="2000000000"/>'])), "unpacks to over"),
    "xlsb": (lambda: xlsb([]), "1 rows"),
    "xlsb far corner": (lambda: xlsb([(1_048_575, 16_383, 0)]), "spread over"),
    "xlsb one string": (lambda: xlsb([(row, 2, 4) for row in range(2, 9000)]), "unpacks to over"),
    "one string": (lambda: workbook([(row, 2, LONG) for row in range(2, 9000)]), "unpacks to over"),
    "packed blanks": (lambda: gzip.compress(b"time,co2\n" + b"\n" * 10**8, 1), "unpacks to over"),
    "short rows": (lambda: wide(",co2 {}", ROW * 100_000), "only a few cells"),
    "short records": (lambda: "".join(f'{{"k{at % 1990}":1}}\n' for at in range(30_000)), "only a few cells"),
    "digits": (lambda: f"time,co2\n{ROW}{ROW[:17]}{'1' * 40_000}x\n", "2 rows"),
    "digits for a time": (lambda: f"time,co2\n{ROW}{'1' * 40_000}x,600\n", "1 rows"),
    "long header": (lambda: f"time,co2 {'a1' * 20_000}\n{ROW}", "1 rows"),
    "one header again": (lambda: f"time,co2\n{ROW}" * 5000, "5000 rows"),
    "header and units again": (lambda: f"time,co2\n,ppm\n{ROW}" * 5000, "5000 rows"),
    "two headers in turns": (lambda: f"time,co2\n{ROW}time,lux\n{ROW}" * 2500, "changes over"),
    "one word across": (lambda: "time" + ",co2" * 5000 + f"\n{ROW}", "limit is 2,000"),
    "ever other columns": (lambda: changing(99, 200, 1), "over 2,000 columns"),
    "a room for each header": (lambda: changing(99, 20, 100), "only a few cells"),
    "rooms by rooms": (lambda: "room" + "".join(f",Wing{at} co2" for at in range(150)) + "".join(
        f"\nr{at}" + ",600" * 150 for at in range(150)), "over 20,000 rooms"),
    "a zone a row": (lambda: "time,co2,timezone\n" + "".join(
        f"{ROW[:-1]},Z{at}\n" for at in range(20_000)), "over 100 names"),
    "many times": (lambda: "co2" + ",time" * 500 + "\n600" + ",x" * 500, "Cannot read 'x'"),
    "lines like a header": (lambda: f"time,co2\n{ROW}" + "".join(
        f"time,a{at} b\n" for at in range(50_000)), "Lines like a header"),
    "a question a column": (lambda: wide(",R{}x tvoc", f"{ROW[:16]}{',400' * 1991}\n"), "more questions"),
    "one word in a line": (lambda: f"time,co2\n{ROW}{'time ' * 50_000}\n", "1 rows"),
}
# fmt: on
LONG = "x" * 32_000

READ = """
import json, resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2)
from edge_agent.history import read_log
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        result = f"{len(read_log(path))} rows"
    except ValueError as error:
        result = str(error)
    print(json.dumps([result, time.process_time() - start]))
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    for name, (make, _) in FILES.items():
        content = make()
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    command = [sys.executable, "-c", READ, *(folder / name for name in FILES)]
    done = subprocess.run(command, capture_output=True, check=True, timeout=300)
    return dict(zip(FILES, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.parametrize("name", FILES)
def test_it_is_read_or_refused_at_once_within_4_gb(results, name):
    result, cpu_seconds = results[name]
    assert FILES[name][1] in result
    assert cpu_seconds < 2
