import base64
from dataclasses import replace
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from support.clips import moving_pictures, plain_decode, write_clip
from support.pages import PROVENANCE, generated_task, page_data, write

from vidence.report.html.analysis import analyse
from vidence.report.html.cards import TIMELINE_STEPS
from vidence.report.html.inputs import Place, Subject, Task, Timeline
from vidence.report.html.media import Media
from vidence.report.html.page import write_page

ITEMS = [f"v{n}" for n in range(200)]


def one_subject(relevant, scores, place=lambda item: Place(""), **more):
    count = len(relevant)
    subject = Subject(
        "e", np.array(relevant, bool), np.ones(count, bool), {"run": np.array(scores, float)}, "run", place
    )
    return Task("event", "video", ITEMS[:count], ITEMS[:count], ["run"], 1, [replace(subject, **more)])


def listed(task, folder):
    (details,) = analyse(task, Media(folder), 0).details
    return details, {
        name: [details["cards"][n]["item"] for n in details[name]] for name in ("best", "falseAlarms", "misses")
    }


def test_figures_equal_scikit_learns_and_the_better_run_wins_its_paired_test(tmp_path):
    task = generated_task("event", ["a", "b", "c"], ITEMS, ["weak", "strong"])
    task = replace(task, subjects=list(task.subjects))
    analysis = analyse(task, Media(tmp_path), 0)
    for n, run in enumerate(task.runs):
        aps = [average_precision_score(subject.relevant, subject.scores[run]) for subject in task.subjects]
        assert [row.aps[run].value for row in analysis.rows] == pytest.approx(aps)
        mean = analysis.means[run]
        assert mean.low < mean.value == pytest.approx(np.mean(aps)) and mean.value < mean.high
        assert [np.mean(d["curves"][n][2]) / 100 for d in analysis.details] == pytest.approx(aps, abs=0.005)
    test = analysis.comparisons["strong", "weak"]
    assert test.low > 0 and test.p_value < 0.01


def test_the_interval_of_a_mean_over_many_concepts_holds_the_mean(tmp_path):
    task = generated_task("concept", [str(n) for n in range(300)], ITEMS, ["run"])
    mean = analyse(task, Media(tmp_path), 0).means["run"]
    assert mean.low < mean.value < mean.high < mean.low + 0.05


def test_a_run_that_lacks_an_event_has_no_mean(tmp_path):
    task = generated_task("event", ["a", "b"], ITEMS, ["partial", "whole"])
    a, b = task.subjects
    task = replace(task, subjects=[a, replace(b, scores={"whole": b.scores["whole"]})])
    assert list(analyse(task, Media(tmp_path), 0).means) == ["whole"]
    assert "no mean: it lacks some events" in write(tmp_path / "r.html", [task]).read_text(encoding="utf-8")


def test_mistakes_follow_the_threshold_and_spare_items_that_were_not_judged(tmp_path):
    relevant, scores = [0, 1, 0, 0, 1, 0, 1, 1], [7, 6, 5, 4, 3, 2, 1, np.nan]
    details, lists = listed(one_subject(relevant, scores, threshold=4.0), tmp_path)
    assert (lists["falseAlarms"], lists["misses"], lists["best"]) == (["v0", "v2"], ["v6", "v4"], ITEMS[:7])
    assert (details["found"], details["falseAlarmCount"], details["unscored"]) == (1, 2, 1)
    masks = {"counted": np.arange(8) != 0, "unjudged": np.arange(8) == 2}
    details, lists = listed(one_subject(relevant, scores, **masks), tmp_path)
    assert (lists["falseAlarms"], lists["misses"], lists["best"][0]) == (["v3"], ["v6"], "v1")


def test_a_long_timeline_keeps_its_peak_and_its_length(tmp_path):
    line = Timeline((np.arange(50_000) == 31_234).astype(float), np.arange(50_001) * 2.0)
    details, _ = listed(one_subject([1], [1], lambda item: Place("", 0.0, line)), tmp_path)
    levels, edges = details["cards"][0]["timeline"]["levels"], np.cumsum(details["cards"][0]["timeline"]["tenths"]) / 10
    peak = np.argmax(levels)
    assert len(levels) <= TIMELINE_STEPS and edges[peak] <= 62_468 < edges[peak + 1] and edges[-1] == 100_000


def test_pictures_are_the_scored_frames_and_the_page_is_the_same_each_time(tmp_path):
    video = write_clip(tmp_path / "a.mp4", moving_pictures(40))
    cv2.imwrite(str(tmp_path / "key.png"), np.full((20, 30, 3), (255, 0, 0), np.uint8))
    places = [Place(str(video), 2.7), Place(str(tmp_path / "gone.mp4"), 1.0), Place("a.npy", 1.0)]
    places.append(Place("", image=str(tmp_path / "key.png")))
    pages = [write(tmp_path / name, [one_subject([1, 0, 0, 0], [4, 3, 2, 1], places.__getitem__)]) for name in "ab"]
    assert pages[0].read_bytes() == pages[1].read_bytes()
    data = page_data(pages[0])
    assert [card["picture"] for card in data["tasks"][0]["subjects"][0]["cards"]] == [0, 1, None, 2]
    assert data["pictures"][1] is None
    frame, keyframe = (cv2.imdecode(np.frombuffer(base64.b64decode(p), np.uint8), 1) for p in data["pictures"][::2])
    assert np.argmin([np.abs(frame[..., ::-1].astype(int) - image).mean() for _, image in plain_decode(video)]) == 27
    assert np.abs(keyframe - np.array([255, 0, 0])).max() < 8


def test_a_data_set_without_test_videos_still_has_a_page(tmp_path):
    text = write(tmp_path / "r.html", [one_subject([], [])]).read_text(encoding="utf-8")
    assert "there are no test figures" in text and "nan" not in text.split("<main")[1].replace("rovenance", "")


def test_users_text_adds_no_element_or_attribute(tmp_path):
    def structure(text):
        task = generated_task("event", [text], [f"{text}{n}" for n in range(30)], [text], skipped=[(text, text)])
        video = dict.fromkeys(("video", "split", "status", "cause"), text)
        page = write(tmp_path / "r.html", [task], [video], text, config={text: text}, stored_inputs={text: text})
        tags, parser = [], HTMLParser()
        parser.handle_starttag = lambda tag, attributes: tags.append((tag, [name for name, _ in attributes]))
        parser.feed(page.read_text(encoding="utf-8"))
        assert page_data(page)["tasks"][0]["subjects"][0]["name"] == text
        return tags

    assert structure("</script></title><!--<img src=x onerror=\"alert(1)\" a='{{ 7 * 7 }}'>\udcff") == structure(
        "plain"
    )


@pytest.mark.parametrize(("count", "words"), [(1, "test video is a copy"), (2, "test videos are copies")])
def test_copies_are_counted_in_good_grammar(tmp_path, count, words):
    provenance = {"videos": {"test videos identical to a training video": count}}
    write_page(tmp_path / "r.html", "name", "", [], [], PROVENANCE | provenance, seed=0)
    assert words in (tmp_path / "r.html").read_text(encoding="utf-8")
