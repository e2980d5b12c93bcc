from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from edge_agent.errors import InputError

AFTERNOON = datetime(2026, 3, 16, 14, 5)


@pytest.fixture
def rows(read):
    def rows(cells, header="time", **options):
        text = f'"{header}";co2\n' + "".join(f"{cell};{500 + at}\n" for at, cell in enumerate(cells))
        return [*read(text, **options).rows()]

    return rows


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-16T14:05:00", "2026-03-16 14:05", "2026/3/16 14:05:00.000", "2026.03.16 14:05:00,0",
        "16/03/2026 2:05:00 PM", "3/16/26 2:05pm", "3/16/2026, 2:05:00\u202fPM",
        "16.03.26 14:05", "16-03-2026 14:05",
        "16-Mar-26 14:05", "Mar 16, 2026 2:05 PM", "Monday, 16th March 2026 at 14:05",
        "Mon Mar 16 14:05:00 2026",
        "16. März 2026 14:05", "16 de marzo de 2026 14:05", "14:05:00 16/03/2026",
        "2026年3月16日 下午2:05",
        "2026年03月16日 14时05分00秒", "20260316140500", "20260316T140500", "202603161405",
        "2026-03-16_14-05-00",
        "16.03.2026 14.05",
        "16.03.2026 14:05:00:000", "1773669900", "1773669900000", "1773669900000000000",
        "1773669900.0", "46097.586805556",
        "2026-03-16 14:05:00 CET", "2026-03-16T14:05:00+0100", "2026-03-16 14:05:00-05",
        "2026-03-16 14:05:00 UTC",
        "Mon Mar 16 2026 14:05:00 GMT+0800 (China Standard Time)",
        "Mon Mar 16 14:05:00 +0100 2026", "'2026-03-16 14:05",
        "2026-03-16 14:05:00 +0100 CET", "03/16/2026 02:05:00 PM -0500",
    ],
)  # fmt: skip
def test_ways_to_write_a_time(rows, cell):
    assert rows([cell])[0].local == AFTERNOON


def test_noon_and_midnight(rows):
    cells = ["3/16/2026", "3/16/2026 12:10 AM", "3/16/2026 12:10 PM", "3/16/2026 24:00"]
    assert [f"{row.local:%d %H:%M}" for row in rows(cells)] == [
        "16 00:00",
        "16 00:10",
        "16 12:10",
        "17 00:00",
    ]


@pytest.mark.parametrize(
    ("header", "cells", "month"),
    [
        ("Time(dd/mm/yyyy)", ["03/04/2026 10:00"], 4),
        ("Date (MM/DD/YY)", ["03/04/26 10:00"], 3),
        ("time", ["03/04/2026 10:00", "13/04/2026 10:00"], 4),
        ("time", ["03/04/2026 10:00", "03/24/2026 10:00"], 3),
        ("time", ["03/04/26 23:50", "03/05/26 00:00"], 3),
        ("time", ["03/04/26 17:00", "04/04/26 09:00"], 4),
        ("time", ["26/04/03 23:50", "26/04/04 00:00"], 4),
        ("time", [f"0{day}/04/2026" for day in range(3, 8)], 4),
        ("time", ["03.04.2026 10:00"], 4),
        ("time", ["04/04/2026 10:00"], 4),
    ],
)
def test_the_order_of_day_and_month_is_settled(rows, header, cells, month):
    local = rows(cells, header)[0].local
    assert (local.year, local.month) == (2026, month)


@pytest.mark.parametrize(
    "cells", [["03/04/2026 10:00", "03/04/2026 10:05"], ["01/02/2026 10:00", "01/03/2026 10:00"]]
)
def test_dates_that_could_be_either_way_round_are_refused(rows, cells):
    with pytest.raises(InputError, match=r"--date-order dmy .*\n.* --date-order mdy"):
        rows(cells)
    day, month = map(int, cells[0].split("/")[:2])
    assert rows(cells, date_order="dmy")[0].local == datetime(2026, month, day, 10)
    assert rows(cells, date_order="mdy")[0].local == datetime(2026, day, month, 10)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["13/04/2026 10:00", "04/14/2026 10:00"], {}, "mixed"),
        (["13/04/2026 10:00"], {"date_order": "mdy"}, "line 2 .* --date-order dmy"),
        (["10:00", "10:05"], {}, "--column 'time=ignore'"),
        (["0", "60"], {}, "--column 'time=ignore'"),
        (["1.77367E+12", "1.77367E+12", "1.77367E+12"], {}, "--column 'time=ignore'"),
        (["2026-03-16 10:00"], {"timezone": "Berlin"}, "Europe/Berlin"),
    ],
)
def test_times_that_cannot_be_read_are_refused(rows, cells, options, message):
    with pytest.raises(InputError, match=message):
        rows(cells, **options)


@pytest.mark.parametrize(
    ("header", "cell", "option", "local", "utc"),
    [
        ("time", "2026-03-16 14:05", None, 14, 18),
        ("time", "2026-03-16 14:05", "Asia/Shanghai", 14, 6),
        ("time", "2026-03-16T14:05:00Z", None, 10, 14),
        ("time", "2026-03-16T14:05:00+00:00", None, 10, 14),
        ("time", "1773669900", "UTC+08:00", 22, 14),
        ("time", "2026-03-16T14:05:00+08:00", None, 14, 6),
        ("time", "2026-03-16T14:05:00+08:00", "europe/berlin", 7, 6),
        ("timestamp(Asia/Singapore)", "2026-03-16 14:05", None, 14, 6),
        ("Date Time, GMT-10:00", "2026-03-16 14:05", None, 14, 0),
        ("Time (UTC)", "2026-03-16 14:05", None, 10, 14),
        ("Time (UTC)", "2026-03-16 14:05", "Asia/Shanghai", 22, 14),
    ],
)
def test_time_zones_on_a_machine_in_new_york(rows, machine_zone, header, cell, option, local, utc):
    machine_zone("America/New_York")
    (row,) = rows([cell], header, timezone=option)
    assert (row.local.hour, datetime.fromtimestamp(row.time, UTC).hour) == (local, utc)


@pytest.mark.parametrize(
    "day", [datetime(2026, 3, 28, 22, tzinfo=UTC), datetime(2026, 10, 24, 22, tzinfo=UTC)]
)
@pytest.mark.parametrize("minutes", [7, 60])
@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("by_machine", [False, True])
def test_clock_changes_lose_no_row(rows, machine_zone, day, minutes, newest_first, by_machine):
    instants = [day + timedelta(minutes=step) for step in range(0, 360, minutes)]
    cells = [f"{each.astimezone(ZoneInfo('Europe/Berlin')):%Y-%m-%d %H:%M}" for each in instants]
    machine_zone("Europe/Berlin" if by_machine else "UTC")
    found = rows(cells[:: -1 if newest_first else 1], timezone=None if by_machine else "Europe/Berlin")
    assert [row.time for row in found] == [each.timestamp() for each in instants]
    assert [f"{row.local:%Y-%m-%d %H:%M}" for row in found] == cells
    levels = [row.values["co2_ppm"] for row in found]
    assert levels == sorted(levels, reverse=newest_first)


def test_a_logger_that_ignores_the_clock_change_loses_no_row(rows):
    assert len(rows([f"2026-03-29 0{hour}:30" for hour in range(5)], timezone="Europe/Berlin")) == 5


def test_a_table_without_times_is_read_in_its_own_order(read):
    log = read("temperature_c,co2_ppm,Grade\n25,900,fair\n21,500,good\n", keep=["grade"])
    assert not log.timed
    assert log.frame.select("co2_ppm", "grade").rows() == [(900, "fair"), (500, "good")]
