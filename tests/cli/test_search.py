import base64
import csv
import io
import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from functools import partial

import cv2
import numpy as np
import pytest
from support.clips import RATE, write_clip
from support.pages import chromium, opened
from support.recordings import add_picture, add_sound, record
from support.search import index_of

from vidence.cli import main

FORMULA, MARKUP = '=HYPERLINK("x")\x1b[2J', "@boat <script>alert(1)</script>"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Three shots of rising brightness, of which the second is the boat."""
    monkeypatch.chdir(tmp_path)
    video = tmp_path / '<b>"#1.mp4'
    write_clip(video, [np.full((48, 64, 3), 40 + 80 * (n // RATE), np.uint8) for n in range(3 * RATE)])
    index = index_of({MARKUP: [0.1, 0.9, 0.2], "Water": [0.5, 0.7, 0.1]}, FORMULA, video)
    index.save("results/mine/concepts/index")
    return index


def test_the_table_shows_times_and_concepts(project, capsys):
    assert main(["search", "boats", "on", "water", "at", "dusk", "-n", "1"]) == 0
    table, notes = capsys.readouterr()
    assert table.splitlines()[1].split()[:2] == ["1", "0.800"]
    assert "0:01.0-0:02.0" in table
    assert "Water 0.70" in table
    assert "\x1b" not in table
    assert 'No concept matches "dusk"' in notes


def test_no_match_says_so_and_suggests(project, capsys):
    assert main(["search", "watter", "-f", "json"]) == 1
    answer, notes = capsys.readouterr()
    assert 'No concept matches "watter". Did you mean: Water?' in notes
    assert (json.loads(answer)["hits"], json.loads(answer)["suggestions"]) == ([], ["Water"])


def test_formulas_stay_text_and_thumbnails_are_the_keyframes(project, tmp_path, capfd):
    assert main(["search", "boat", "-f", "csv", "--thumbnails", "frames"]) == 0
    rows = list(csv.DictReader(io.StringIO(capfd.readouterr().out)))
    assert (rows[0]["video"], rows[0]["concepts"]) == (f"'{FORMULA}", f"'{MARKUP} 0.90")
    assert [cv2.imread(row["thumbnail"]).mean() for row in rows] == pytest.approx([120, 200, 40], abs=5)
    assert len(list(tmp_path.glob("frames/*.jpg"))) == 3


def test_the_page_holds_its_pictures_and_no_markup_of_the_users(project, tmp_path):
    assert main(["search", "<i>boat", "-o", "found.html"]) == 0
    page = (tmp_path / "found.html").read_text(encoding="utf-8")
    assert page.count("data:image/webp") == 3
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<i>" not in page
    assert 'href="./%3Cb%3E%22%231.mp4#t=1.000"' in page


def test_the_page_shows_and_links_a_shot_as_a_player_does(project, tmp_path):
    def anamorphic(container):
        packets = add_picture(container, 3, start=2)
        container.streams.video[0].codec_context.sample_aspect_ratio = Fraction(2)
        return packets

    record(next(tmp_path.glob("*.mp4")), anamorphic, partial(add_sound, seconds=5, codec="alac"))
    assert main(["search", "boat", "-n", "1", "-o", "found.html"]) == 0
    page = (tmp_path / "found.html").read_text(encoding="utf-8")
    assert '.mp4#t=3.000"' in page
    picture = base64.b64decode(page.partition("data:image/webp;base64,")[2].partition('"')[0])
    assert cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR).shape == (48, 128, 3)


@pytest.mark.slow
def test_the_page_opens_offline(project, tmp_path):
    main(["search", "boat", "-o", "found.html"])
    with chromium() as browser, opened(browser, tmp_path / "found.html") as page:
        assert page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)") == [64] * 3
        assert MARKUP in page.inner_text(".card")


@pytest.mark.parametrize("has_times", [True, False])
def test_shots_without_footage_are_still_listed(project, tmp_path, capsys, has_times):
    next(tmp_path.glob("*.mp4")).unlink()
    if not has_times:
        unknown = dict.fromkeys(("start", "end", "keyframe_time", "subshot_times"), np.full(3, np.nan))
        replace(project, **unknown).save("results/mine/concepts/index")
    assert main(["search", "boat", "-f", "json", "--thumbnails", "frames"]) == 0
    answer, notes = capsys.readouterr()
    best = json.loads(answer)["hits"][0]
    assert (best["shot"], best["start"], best["thumbnail"]) == ("shot1", 1 if has_times else None, None)
    assert "No thumbnail for 3" in notes
    assert main(["search", "boat", "-o", "found.html"]) == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give either a query"),
        (["boat", "-n", "0"], "1 or more"),
        (["boat", "-f", "html"], "needs a file"),
        (["boat", "--index", "absent"], "no such folder"),
        (["boat", "--synonyms", "words.csv", "-o", "words.csv"], "would overwrite"),
        (["boat", "-f", "csv", "-o", '<b>"#1.mp4'], "may not be an earlier result"),
    ],
)
def test_mistakes_are_named(project, tmp_path, capsys, arguments, cause):
    (tmp_path / "words.csv").write_text("word,concept\nsea,Water\n")
    assert main(["search", *arguments]) == 1
    assert cause in capsys.readouterr().err


def test_a_search_imports_nothing_slow(project):
    program = "import sys; from vidence.cli import main; assert not main(['search', 'boat']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "snowballstemmer" in loaded
    assert not {"numba", "scipy", "pandas", "pydantic", "cv2", "av", "sklearn", "jinja2"} & set(loaded)
