import json
import re
import socket
from unittest.mock import Mock

import numpy as np
import pytest
from support.workflow import Project

from benchmarks.global_features import generated_frame
from vidence.errors import InputError
from vidence.events.model import EventModel
from vidence.features.encoders import Encoder
from vidence.features.extractors import open_extractor
from vidence.features.weights import fetch_weights
from vidence.video.frames import frames_at

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def transformers():
    pytest.importorskip("torch")
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def dinov2(transformers):
    return Encoder("dinov2")


@pytest.fixture
def classifier(transformers, tmp_path):
    """A tiny vision transformer with random weights, saved as classifiers are: without its pooler."""
    config = transformers.ViTConfig(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8, image_size=32
    )
    transformers.ViTForImageClassification(config).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"size": 32}')
    return tmp_path


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def by_transformers(transformers, encoder, image, tower=None):
    """The model's own preprocessing and output, without our code."""
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    processor = AutoImageProcessor.from_pretrained(encoder.folder, do_resize=False, do_center_crop=False)
    model = transformers.AutoModel.from_pretrained(encoder.folder)
    output = (getattr(model, tower) if tower else model)(**processor(image, return_tensors="pt"))
    vector = output.pooler_output.detach().numpy()
    return vector / np.linalg.norm(vector)


def test_dinov2_gives_the_models_own_vector(transformers, dinov2):
    assert (dinov2.size, dinov2.dimensions) == ((224, 168), 384)
    image = generated_frame(0, dinov2.size)
    rows = dinov2.encode([image])
    assert rows.dtype == np.float32
    np.testing.assert_allclose(rows, by_transformers(transformers, dinov2, image), atol=1e-4)


def test_a_row_depends_on_neither_its_company_nor_the_threads(dinov2):
    import torch

    images = [generated_frame(seed) for seed in range(3)]
    together = dinov2.encode(iter(images))
    threads = torch.get_num_threads()
    torch.set_num_threads(threads + 1)
    alone = dinov2.encode(images[2:])
    torch.set_num_threads(threads)
    assert alone.tobytes() == together[2].tobytes()
    assert dinov2.encode([]).shape == (0, 384)


def test_fetched_weights_need_no_network(dinov2, tmp_path, monkeypatch):
    digest = fetch_weights("dinov2", tmp_path)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: pytest.fail("downloaded again"))
    assert fetch_weights("dinov2", tmp_path) == digest == dinov2.digest
    images = [generated_frame(0)]
    assert Encoder(tmp_path, digest=digest).encode(images).tobytes() == dinov2.encode(images).tobytes()


def test_siglip_matches_frames_with_their_descriptions(transformers, data):
    siglip = Encoder("siglip")
    clips = {
        "blender/bigbuckbunny.mp4": "A cartoon rabbit.",
        "intel/bottle-detection.mp4": "bottles of water",
        "mdn/flower.webm": "a red flower " * 50,
    }
    images = [next(frames_at(data / "clips" / clip, [3], size=siglip.size)).image for clip in clips]
    rows = siglip.encode(images)
    similarity = rows @ siglip.encode_text(list(clips.values())).T
    assert similarity.argmax(axis=0).tolist() == similarity.argmax(axis=1).tolist() == [0, 1, 2]
    np.testing.assert_allclose(rows[:1], by_transformers(transformers, siglip, images[0], "vision_model"), atol=1e-4)


def test_a_model_without_a_text_tower_says_so(dinov2):
    with pytest.raises(InputError, match="cannot encode text"):
        dinov2.encode_text(["boats"])


def test_other_weights_are_refused(classifier, dinov2):
    with pytest.raises(InputError, match="not the ones that the detector was trained with"):
        Encoder(classifier, digest=dinov2.digest)


def test_a_reformatted_config_locks_nobody_out(classifier):
    trained = Encoder(classifier).digest
    edit_config(classifier)
    assert Encoder(classifier, digest=trained).dimensions == 8


def test_a_study_records_the_revision_and_detect_asks_for_it(dinov2, tmp_path, monkeypatch):
    import huggingface_hub

    project = Project(tmp_path, {"events": {"features": ["dinov2"], "methods": ["video_bow"]}}, videos=9)
    project.run()
    expected = {"weights": dinov2.digest, "revision": dinov2.folder.name}
    assert re.fullmatch("[0-9a-f]{40}", expected["revision"])
    provenance = json.loads((tmp_path / "results/small/provenance.json").read_text())
    assert provenance["encoders"] == {"facebook/dinov2-small": expected}

    feature = EventModel.load(tmp_path / "results/small/events/model").features["dinov2"]
    download = Mock(wraps=huggingface_hub.snapshot_download)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert open_extractor(feature.settings, feature.arrays).dimensions == 384
    assert [call.kwargs["revision"] for call in download.call_args_list] == [expected["revision"]]


def test_a_pooler_drawn_at_random_is_not_used(classifier):
    first, second = (Encoder(classifier).encode([generated_frame(0)]) for _ in range(2))
    assert first.shape == (1, 8)
    assert first.tobytes() == second.tobytes()


def test_a_padded_last_batch_keeps_its_rows(classifier):
    encoder, images = Encoder(classifier), [generated_frame(seed) for seed in range(5)]
    expected = encoder.encode(images)
    encoder._batch = 4
    np.testing.assert_allclose(encoder.encode(images), expected, atol=1e-5)


def test_absent_weights_are_an_error(classifier):
    edit_config(classifier, num_hidden_layers=2)
    with pytest.raises(InputError, match=r"lacks \d+ of its weights"):
        Encoder(classifier)


def test_a_models_own_code_is_not_run(classifier):
    (classifier / "own.py").write_text(f"open({str(classifier / 'ran')!r}, 'w')")
    edit_config(classifier, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    with pytest.raises(InputError, match="custom code"):
        Encoder(classifier)
    assert not (classifier / "ran").exists()
