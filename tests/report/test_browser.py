"""report.html in headless Chromium."""

import shutil
from functools import partial

import pytest
from support.clips import moving_pictures, write_clip
from support.pages import chromium, generated_task, opened, page_data, write
from support.recordings import add_picture, add_sound, record

pytestmark = pytest.mark.slow
HOSTILE = "</script><img src=x onerror=alert(1)>=1+1 \"'&amp;"


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def report(tmp_path):
    (tmp_path / "study" / "results").mkdir(parents=True)
    video = write_clip(tmp_path / "study" / "a <b> #1?%41 é.mp4", moving_pictures(60))
    items = [f"{HOSTILE} {n}" for n in range(100)]
    events = generated_task("event", [HOSTILE, "big_wave", "dive"], items, ["x", "y"], [video], published={"y": 0.436})
    concepts = generated_task("concept", ["boat", "sky"], items, ["gcm", "fusion"], [video])
    skipped = {"video": HOSTILE, "split": "test", "status": "skipped", "cause": "the file is empty"}
    return write(tmp_path / "study" / "results" / "report.html", [events, concepts], [skipped], HOSTILE)


def click_timeline(page, share):
    timeline = page.locator("#events .timeline").first
    timeline.scroll_into_view_if_needed()
    timeline.click(position={"x": timeline.bounding_box()["width"] * share, "y": 10})


def shown_time(page):
    return page.locator("video").evaluate(
        """async (video) => {
            for (let n = 0; n < 400 && (video.readyState < 2 || video.seeking); n++) {
                await new Promise((resolve) => setTimeout(resolve, 50));
            }
            return video.videoWidth ? video.currentTime : null;
        }"""
    )


def test_a_click_on_a_timeline_or_a_picture_seeks_the_video(browser, report):
    with opened(browser, report) as page:
        for share in (0.75, 0.25):
            click_timeline(page, share)
            assert shown_time(page) == pytest.approx(6 * share, abs=0.1)
        page.keyboard.press("ArrowRight")
        assert shown_time(page) == pytest.approx(2.5, abs=0.1)
        page.locator("#events .card img").first.click()
        assert shown_time(page) == page_data(report)["tasks"][0]["subjects"][0]["cards"][0]["time"]
        page.keyboard.press("Escape")
        assert page.locator("#player").is_hidden()


def test_the_player_allows_for_a_picture_that_starts_after_the_sound(browser, tmp_path):
    sound = partial(add_sound, seconds=8, codec="flac")
    video = record(tmp_path / "late.mkv", partial(add_picture, seconds=6, start=2), sound)
    report = write(tmp_path / "report.html", [generated_task("event", ["dive"], list("abcdefghij"), ["x"], [video])])
    with opened(browser, report) as page:
        for share in (0.75, 0.25):
            click_timeline(page, share)
            assert shown_time(page) == pytest.approx(2 + 6 * share, abs=0.1)
            cursor = page.locator("#events .timeline").first.get_attribute("aria-valuenow")
            assert float(cursor) == pytest.approx(6 * share, abs=0.1)


def test_videos_are_found_after_a_move_or_else_named(browser, report, tmp_path):
    alone = shutil.copy(report, tmp_path / "alone.html")
    with opened(browser, alone) as page:
        click_timeline(page, 0.5)
        assert shown_time(page) == pytest.approx(3, abs=0.1)
    moved = (tmp_path / "study").rename(tmp_path / "moved")
    with opened(browser, moved / "results" / "report.html") as page:
        click_timeline(page, 0.5)
        assert shown_time(page) == pytest.approx(3, abs=0.1)
    with opened(browser, alone) as page:
        click_timeline(page, 0.5)
        page.locator("#player p").wait_for()
        assert page.locator("#player p").inner_text().endswith("study/a <b> #1?%41 é.mp4")
        assert page.locator("#events .card img").first.evaluate("(image) => image.naturalWidth") == 64


def test_text_stays_text_and_the_table_sorts_filters_and_chooses(browser, report):
    with opened(browser, report) as page:
        for selector in ("h1 small", "#events .detail h3", "#videos tbody th"):
            assert page.locator(selector).text_content() == HOSTILE
        assert page.locator("#events .card b").first.text_content().startswith(HOSTILE)
        assert page.locator("img:not([src^='data:'])").count() == 0
        assert page.locator("#events .published").all_inner_texts() == ["–", "0.436"]
        assert "published" not in page.locator("#concepts").inner_text().lower()

        def aps():
            return [float(text[:5]) for text in page.locator("#events .subjects td:nth-child(3)").all_inner_texts()]

        unsorted = aps()
        for order in (sorted(unsorted, reverse=True), sorted(unsorted)):
            page.locator("#events .subjects thead th").nth(2).click()
            assert aps() == order
        page.locator("#events input").fill("BIG wa")
        page.locator("#events .subjects tbody tr:visible").click()
        assert page.locator(".detail h3").all_inner_texts() == ["big_wave", "boat"]
        assert page.locator("#events polyline").count() == 2
    with opened(browser, report, viewport={"width": 375, "height": 700}) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    with opened(browser, report, java_script_enabled=False) as page:
        assert page.locator("#events .subjects tbody tr:visible").count() == 3


def test_45000_videos_and_374_concepts_make_a_small_page(browser, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", moving_pictures(300, 160, 120), options={"g": "5", "preset": "ultrafast"})
    paths = [shutil.copy(clip, tmp_path / f"{n}.mp4") for n in range(50)]
    items, footage = [f"HVC{n:06d}" for n in range(45_000)], {"paths": paths, "seconds": 30.0, "frames": 1000}
    events = generated_task("event", [f"E{n:03d}" for n in range(15)], items, ["a", "b"], **footage)
    concepts = generated_task("concept", [f"concept_{n}" for n in range(374)], items, ["fusion"], **footage)
    videos = [{"video": item, "split": "test", "status": "missing", "cause": ""} for item in items]
    videos[-1] |= {"status": "skipped", "cause": "the file is empty"}
    report = write(tmp_path / "report.html", [events, concepts], videos)
    assert report.stat().st_size < 20 * 2**20
    with opened(browser, report) as page:
        assert page.locator("*").count() < 6000
        assert "the file is empty" in page.locator("#videos").inner_text()
        page.locator("#concepts input").fill("concept 373")
        page.locator("#concepts .subjects tbody tr:visible").click()
        assert page.locator("#concepts .detail h3").inner_text() == "concept_373"
        assert page.locator("#concepts .card img").count() == page.locator("#concepts .timeline").count() == 8
