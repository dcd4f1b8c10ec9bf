import json

from vidence.pipeline.jobs import provenance
from vidence.pipeline.output import output, write_output


def recorded(folder, **shard):
    (folder / "videos.json").write_text("{}")
    write_output(folder / "shard.npz", output(videos={}, **shard))
    provenance.run({}, folder / "videos.json", [folder / "shard.npz"], folder / "stored", folder)
    return json.loads((folder / "provenance.json").read_text())


def test_an_installed_library_that_no_engine_runs_is_not_named(tmp_path, monkeypatch):
    monkeypatch.setattr(provenance, "version", lambda library: "1.0")
    named = set(recorded(tmp_path)["versions"])
    assert {"scikit-learn", "cyvlfeat"} <= named
    assert not {"liblinear-official", "libsvm-official"} & named
