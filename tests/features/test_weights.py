import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from vidence.errors import InputError, VidenceError
from vidence.features import weights
from vidence.features.encoders import Encoder
from vidence.features.weights import fetch_weights, locate_weights, weights_digest
from vidence.pipeline.features import weights as weights_job
from vidence.storage import noting_files

FILES = ["config.json", "model.safetensors", "preprocessor_config.json"]
RECORDS = ["fetched-from", "fetched-revision", "fetched-digest"]
TENSORS = {"a": b"1234", "b": b"5678"}
CONFIG = {"layers": 2, "eps": 1.0, "vision": {"act": "gelu"}, "transformers_version": "4.31"}
FIRST, SECOND = "1" * 40, "2" * 40


def write_tensors(path, tensors, **notes):
    header, content = {"__metadata__": notes}, b""
    for name, values in tensors.items():
        header[name] = {"dtype": "F32", "shape": [1], "data_offsets": [len(content), len(content := content + values)]}
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + content)


def write_model(folder, tensors=TENSORS):
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "preprocessor_config.json").write_text('{"size": 32}')
    write_tensors(folder / "model.safetensors", tensors)
    return folder


@pytest.fixture
def source(tmp_path):
    folder = write_model(tmp_path / "source")
    for name in ("modeling_own.py", "pytorch_model.bin"):
        (folder / name).write_text(name)
    return folder


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in with two commits of a model, of which the first is `main`."""
    commits = {FIRST: write_model(tmp_path / FIRST), SECOND: write_model(tmp_path / SECOND, TENSORS | {"b": b"0000"})}
    commits[None] = commits[FIRST]
    download = lambda _, revision=None, **__: commits[revision]  # noqa: E731
    monkeypatch.setitem(sys.modules, "huggingface_hub", SimpleNamespace(snapshot_download=download))
    return commits


def test_a_copy_keeps_the_identity_and_leaves_code_and_pickles_behind(source, tmp_path):
    assert fetch_weights(str(source), tmp_path / "copy") == weights_digest(source)
    assert {path.name for path in (tmp_path / "copy").iterdir()} == {*FILES, *RECORDS}


def test_saving_a_model_another_way_keeps_its_identity(source):
    before = weights_digest(source)
    config = dict(reversed(CONFIG.items())) | {"eps": 1, "transformers_version": "5.0", "_name_or_path": "mine"}
    (source / "config.json").write_text(json.dumps(config, indent=4) + "\n", encoding="utf-8-sig", newline="\r\n")
    (source / "notes.json").write_text("{}")
    (source / "model.safetensors").unlink()
    for part, name in enumerate("ba"):
        write_tensors(source / f"model-{part}.safetensors", {name: TENSORS[name]}, saved_by="me")
    assert weights_digest(source) == before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.json", CONFIG | {"vision": {"act": "relu"}}),
        ("preprocessor_config.json", {"size": 64}),
        ("tokenizer.json", {"vocab": {"dtype": 1}}),
        ("model.safetensors", TENSORS | {"b": b"5679"}),
        ("model.safetensors", {"a": TENSORS["b"], "b": TENSORS["a"]}),
    ],
)
def test_a_change_to_what_is_computed_changes_the_identity(source, tmp_path, name, content):
    before = fetch_weights(source, tmp_path / "copy")
    if name.endswith(".json"):
        (source / name).write_text(json.dumps(content))
    else:
        write_tensors(source / name, content)
    assert fetch_weights(source, tmp_path / "copy") == weights_digest(source) != before
    with pytest.raises(InputError, match="not the ones that the detector was trained with"):
        weights.locate_trained_weights(source, before, None)


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_short_is_named(source, name):
    (source / name).write_bytes((source / name).read_bytes()[:-1])
    with pytest.raises(InputError, match=f"{name}: damaged"):
        weights_digest(source)


def test_a_detector_of_0_1_0_still_finds_its_weights_and_no_others(source):
    stored = "95612c680cb0b0c90c779913f7270d5e"  # what weights_digest of 0.1.0 gives for this folder
    assert weights.locate_trained_weights(source, stored, None) == source
    write_tensors(source / "model.safetensors", TENSORS | {"b": b"0000"})
    with pytest.raises(InputError, match="not the ones"):
        weights.locate_trained_weights(source, stored, None)


def test_the_trained_revision_is_fetched_after_the_hub_has_moved_on(hub, tmp_path):
    trained = weights_job.run("lab/model", {"weights": tmp_path / "work.npz"}).settings
    assert trained["revision"] == FIRST
    hub[None] = hub[SECOND]
    assert weights.locate_trained_weights("lab/model", trained["weights"], FIRST) == hub[FIRST]
    assert fetch_weights("lab/model", tmp_path / "work") == trained["weights"]
    assert fetch_weights("lab/model", tmp_path / "work", SECOND) == weights_digest(hub[SECOND])


@pytest.mark.parametrize("harm", ["lost", "cut", "zeroed"])
def test_a_harmed_copy_is_fetched_again_at_its_revision(hub, tmp_path, harm):
    trained, file = fetch_weights("lab/model", tmp_path / "work"), tmp_path / "work" / "model.safetensors"
    hub[None] = hub[SECOND]
    with noting_files() as watched:
        fetch_weights("lab/model", tmp_path / "work")
    assert file in watched
    start = file.read_bytes()[:-4]
    file.unlink()
    if harm != "lost":
        file.write_bytes(start + bytes(4 * (harm == "zeroed")))
    assert fetch_weights("lab/model", tmp_path / "work") == trained == weights_digest(tmp_path / "work")


def test_fetching_again_keeps_the_users_files_and_a_copy_of_a_copy_its_revision(hub, tmp_path):
    fetch_weights("lab/model", tmp_path / "first")
    fetch_weights(tmp_path / "first", tmp_path / "second")
    (tmp_path / "second/mine.json").write_text("{}")
    fetch_weights(tmp_path / "first", tmp_path / "second")
    assert (tmp_path / "second/mine.json").exists()
    assert weights.fetched_revision(tmp_path / "second") == FIRST


def test_a_revision_that_is_gone_is_replaced_by_the_same_weights_only(hub):
    trained = weights_digest(hub.pop(FIRST))
    assert weights.locate_trained_weights("lab/model", trained, FIRST) == hub[None]
    hub[None] = hub[SECOND]
    with pytest.raises(InputError, match=f"revision {FIRST}"):
        weights.locate_trained_weights("lab/model", trained, FIRST)


def test_a_users_folder_is_never_overwritten(source, tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    with pytest.raises(InputError, match="choose an empty folder"):
        fetch_weights(source, tmp_path)
    assert fetch_weights(source, source) == weights_digest(source)
    assert len(list(source.iterdir())) == 5


def test_pickled_weights_are_refused(source):
    (source / "model.safetensors").unlink()
    with pytest.raises(InputError, match="pickles can run code"):
        locate_weights(source)


def test_a_mistyped_path_is_not_taken_for_a_hub_name(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        locate_weights(str(tmp_path / "absent"))


def test_without_the_extra_the_error_names_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(VidenceError, match=r"vidence\[encoders\]"):
        Encoder("dinov2")
    with pytest.raises(VidenceError, match=r"vidence\[encoders\]"):
        fetch_weights("dinov2", tmp_path)


def test_importing_the_module_leaves_torch_alone():
    check = "import sys, vidence.features.encoders; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
