import importlib
import math
import subprocess
import sys

import pytest

from vidence.console import counted, say
from vidence.console.text import duration, format_table


def test_counts_agree_with_their_nouns():
    assert [counted(n, "event") for n in (0, 1, 2000)] == ["0 events", "1 event", "2,000 events"]
    assert [counted(n, "class has", "classes have") for n in (1, 2)] == ["1 class has", "2 classes have"]


def test_durations_are_as_exact_as_an_estimate_deserves():
    assert list(map(duration, (0, 45.2, 700, 3599, 7500))) == ["1 s", "45 s", "12 min", "1 h 0 min", "2 h 5 min"]


def test_a_table_aligns_by_what_a_terminal_shows():
    table = format_table(("event", "AP"), [("犬", 0.5), ("e\u0301\x1b[2J", math.nan)])
    assert table.split("\n") == ["event     AP", "犬     0.500", "e\u0301 [2J      -"]


def test_a_wide_table_continues_below_with_its_first_column():
    table = format_table(("event", "a", "b", "c"), [("dog", 0.1, 0.2, 0.3)], width=19)
    assert table == "event      a      b\ndog    0.100  0.200\n\nevent      c\ndog    0.300"


def test_a_message_keeps_its_lines_and_loses_its_control_characters(capsys):
    say("a\x1b]0;title\x07\r\udcff\nb")
    assert capsys.readouterr().err == "a ]0;title  \\xff\nb\n"


@pytest.mark.parametrize("name", ["vidence", "vidence.features", "vidence.video"])
def test_dir_lists_the_lazy_names_and_no_helper(name):
    package = importlib.import_module(name)
    assert set(package.__all__) <= set(dir(package))
    assert not {"lazy_names", "settle_caches", "_HOMES"} & set(dir(package))


def test_detect_and_search_start_without_rich():
    script = "import sys, vidence.cli.detect, vidence.cli.search; sys.exit('rich' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
