"""The notes on reading, in a Chinese report."""

import re
from dataclasses import replace

from edge_agent.history.report import compile_report
from edge_agent.history.report.subjects import Scope, of_log
from tests.support.logs import days, log


def test_no_english_is_left_but_the_logs_own_words(report, save):
    rows = log(
        "temp,rh,co2,voc ppb,motion,battery,Read in day first,light", lambda hour: "", days(1)
    ).splitlines()
    cells = ("22,0.4,600,90,1,80,3,400", "22.1,0.41,err,95,0,80,4,410", "-127,0.4,610,99,1,80,5,")
    text = "\n".join([rows[0], *(row + cells[place % 3] for place, row in enumerate(rows[1:])), "soon,1"])
    files = save(text, "not needed.csv"), save(log("pm25,pressure", lambda hour: "5,1000", days(1)), "b.csv")
    notes = report(*files, "--language", "zh", "--column", "Read in day first=ignore")
    notes = notes.partition("数据的读取方式")[2]
    assert "not needed: 未使用“Read in day first”：按指定。" in notes and "的 48 个单元格：不是数字" in notes
    ours = re.sub(r"“.*?”|not needed: |\w+_\w+|ppm|ppb|lx|occupied", "", notes)
    assert not re.findall("[a-z]{2,}", ours)


def test_a_logs_notes_are_gathered_once_and_not_for_each_room(read):
    class Counted(list):
        passes = 0

        def __iter__(self):
            self.passes += 1
            return super().__iter__()

    found = read(log("Hall CO2,Gym CO2,Lab CO2", lambda hour: "600,900,1200", days(1)))
    notes = Counted(found.notes)
    report, _ = compile_report(of_log(replace(found, notes=notes), Scope()), Scope(), lambda *_: None)
    assert (len(report.rooms), report.notes, notes.passes) == (3, found.notes, 1)
