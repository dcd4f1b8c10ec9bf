import json

from vidence.pipeline.report import provenance


def recorded(folder):
    output = {"provenance": folder / "provenance.json", "videos": folder / "videos.csv"}
    provenance.run({}, [], [], {}, folder / "stored", output)
    return json.loads(output["provenance"].read_text())


def test_an_installed_library_that_no_engine_runs_is_not_named(tmp_path, monkeypatch):
    monkeypatch.setattr(provenance, "version", lambda library: "1.0")
    named = set(recorded(tmp_path)["versions"])
    assert {"scikit-learn", "cyvlfeat"} <= named
    assert not {"liblinear-official", "libsvm-official"} & named
