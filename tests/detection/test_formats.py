import json
from dataclasses import replace

import pytest

from vidence.detection.formats import clock, csv_header, csv_rows, json_text, table_text, vtt_text
from vidence.detection.results import Finding, Moment, VideoResult
from vidence.tables.sheets import read_table, write_table

HOSTILE = "=SUM(A1) <b>&\n\n--> \x1b[2J"
YES = Finding(HOSTILE, 0.9, True, 1.5, (Moment(3661.5, 3670.0, 1.5, 3665.0), Moment(1.0, 2.25, 1.0, 2.0)))
NO = Finding("swing", 0.125, False, -1.0, (Moment(0.0, 1.0, -1.0, 0.0),))
RESULTS = [VideoResult("@a \udcff.mp4", (NO, YES), 4000.0), VideoResult("b.mp4", problem="the file is empty")]


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0:00.0"), (59.96, "1:00.0"), (3599.94, "59:59.9"), (3727.5, "1:02:07.5")]
)
def test_clock(seconds, text):
    assert clock(seconds) == text


def test_subtitles_are_in_time_order_and_a_label_cannot_add_markup_or_cues():
    text = "=SUM(A1) &lt;b&gt;&amp;  --&gt;  [2J (90%)"
    assert vtt_text(RESULTS[0]) == (
        f"WEBVTT\n\n00:00:01.000 --> 00:00:02.250\n{text}\n\n01:01:01.500 --> 01:01:10.000\n{text}\n"
    )


def test_subtitles_are_on_the_players_clock_and_the_table_holds_the_note():
    result = replace(RESULTS[0], note="a rate is assumed", picture_start=3.0)
    assert "00:00:04.000 --> 00:00:05.250" in vtt_text(result)
    assert "(1:06:40.0; a rate is assumed)" in table_text(result, "event", everything=False)


def test_the_table_shows_each_yes_or_else_the_likeliest_no_and_no_control_characters():
    text = table_text(RESULTS[0], "event", everything=False)
    assert "1:01:01.5-1:01:10.0, 0:01.0-0:02.2" in text and "swing" not in text
    assert len(text.splitlines()) == 3 and all(line.isprintable() for line in text.splitlines())
    assert table_text(RESULTS[0], "event", everything=True).splitlines()[-1].split() == ["swing", "0.125", "no"]
    assert "swing" in table_text(VideoResult("c", (NO,), 1.0), "event", everything=False)
    assert table_text(RESULTS[1], "event", everything=False) == "b.mp4\n  not read: the file is empty\n"


def test_csv_keeps_formulas_as_text_and_rows_for_unread_videos(tmp_path):
    write_table(tmp_path / "out.csv", csv_header("event"), csv_rows(RESULTS, ["swing", HOSTILE]))
    assert "'@a \\xff.mp4,\"'=SUM" in (tmp_path / "out.csv").read_text()
    columns = read_table(tmp_path / "out.csv", ["video"]).columns
    assert columns["decision"] == ["no", "yes", "", ""]
    assert (columns["start"][1], columns["other_intervals"][1]) == ("3661.5", "1.0 to 2.25")
    assert columns["problem"] == ["", "", "the file is empty", "the file is empty"]


def test_json_is_one_array_of_the_python_results():
    first, second = json.loads("".join(json_text(RESULTS)))
    assert (first["video"], first["findings"][1]["label"]) == (RESULTS[0].video, HOSTILE)
    assert first["findings"][1]["intervals"][1] == {
        "start": 1,
        "end": 2.25,
        "score": 1,
        "peak_time": 2,
        "evidence": None,
    }
    assert second == {
        "video": "b.mp4",
        "findings": [],
        "duration": None,
        "problem": "the file is empty",
        "note": "",
        "picture_start": 0,
    }
    assert json.loads("".join(json_text([]))) == []
