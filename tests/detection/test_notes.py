"""What was assumed to read a video, and when its picture starts, reach the user."""

from functools import partial

import numpy as np
from support.clips import moving_pictures, write_clip
from support.event_models import arrays_with, column_model, detector
from support.recordings import add_picture, add_sound, record

import vidence
from vidence.cli import main
from vidence.events.model import EventModel
from vidence.features.feature import Feature


def test_detect_notes_an_assumed_rate_and_puts_cues_on_the_players_clock(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    edges = Feature({"name": "edh", "interval": 1.0}, "none", 73, {})
    EventModel({"edh": edges}, [detector("always", "edh", np.ones(73))]).save("model")
    record(tmp_path / "late.mkv", partial(add_picture, seconds=1, start=3), partial(add_sound, seconds=4, codec="flac"))
    write_clip(tmp_path / "bare.mjpeg", moving_pictures(25), "mjpeg")
    assert main(["detect", "model", "late.mkv", "bare.mjpeg", "-f", "vtt", "-o", "cues", "--workers", "1"]) == 0
    assert "00:00:03.000 --> 00:00:04.000" in (tmp_path / "cues" / "late.vtt").read_text()
    assert "bare.mjpeg: note: it states no frame rate" in capsys.readouterr().err


def test_a_model_of_precomputed_features_knows_the_players_clock_too(tmp_path):
    record(tmp_path / "late.mkv", partial(add_picture, seconds=1, start=3), partial(add_sound, seconds=4, codec="flac"))
    arrays_with(tmp_path / "late.npy", 1)
    (result,) = vidence.detect(column_model(tmp_path / "model"), tmp_path / "late.mkv", arrays=tmp_path)
    assert result.picture_start == 3
