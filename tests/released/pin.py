"""Keep what a release stores, with its answers: `python tests/released/pin.py FOLDER`, with that release installed.

The videos are synthetic. `test_stored_data.py` holds every later version to the folders that this has written.
"""

import json
import pickle
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from dataclasses import asdict
from pathlib import Path

import av
import numpy as np
import yaml

import vidence
from vidence.demo import write_video
from vidence.pipeline.engine.runner import carry_out

LABELS = ("rings", "spokes", "none")
SCANNED = ("v00.mkv", "v01.mkv", "v02.mkv")
QUERIES = ("rings", "spokes")
BASE = {
    "datasets": {"small": {"path": "videos.csv"}},
    "events": {"interval": 1, "methods": ["video_bow"], "C": [10], "Cp": [1000], "folds": 2},
    "sift_bow": {"words": 32, "samples": 2000},
    "mfcc_bow": {"words": 8, "samples": 999},
}


def variant(**settings):
    """The plain method collapses, so the model is the variant's."""
    return {"methods": ["psvm"], "Cp": [1e-6], "variants": {"variant": settings | {"Cp": [1000]}}}


EVENT_MODELS = {
    "video_bow": {},
    "multi_psvm": {"methods": ["multi_psvm"], "pooling": "top_k", "k": 2},
    "mi_svm": {"methods": ["mi_svm_instance"], "features": ["gbr"], "pooling": "max"},
    "feature_map": variant(method="psvm", feature_map="intersection"),
    "kernel": variant(method="psvm", kernel="chi2"),
    "sound": {"features": ["mfcc_bow"]},
    "joint": {"features": ["sift_bow", "mfcc_bow"], "fusion": ["joint"]},
    "late": {"features": ["sift_bow", "mfcc_bow"], "fusion": ["late"]},
}


def answers(folder):
    """What the installed Vidence makes of the models and the index in `folder`."""
    found = {}
    for model in sorted(folder.glob("models/*")):
        results = vidence.detect(model, [folder / "videos" / name for name in SCANNED])
        found[model.name] = [[asdict(finding) for finding in result.findings] for result in results]
    for query in QUERIES:
        hits = vidence.search(query, folder / "index", top=5).hits
        found[f"search {query}"] = [[hit.video, hit.shot, hit.start, hit.end, hit.score] for hit in hits]
    return json.loads(json.dumps(found))


def pin_pickles(path):
    """Fitted estimators and a bank, each with an input and its scores."""
    random, y = np.random.default_rng(0), np.arange(12) % 3 == 0
    bags = [np.float32(random.random((4, 3)) + positive) / 2 for positive in y]
    shots = {"mine": random.normal(size=(40, 3))}
    estimators = [
        vidence.ProportionSVM(Cp=1000),
        vidence.MISVM(kernel="rbf"),
        vidence.MISVM("bag", feature_map="chi2"),
        vidence.VideoBoWSVM(C=10, pooling="top_k"),
    ]
    fitted = [(estimator.fit(bags, y), bags) for estimator in estimators]
    fitted.append((vidence.ConceptBank().fit(shots, shots["mine"][:, :2] > 0), shots))
    path.write_bytes(pickle.dumps([(model, X, model.decision_function(X)) for model, X in fitted], protocol=4))


def write_clip(path, number):
    """Those that show spokes have a tone."""
    label, silent = LABELS[number % 3], path.with_suffix(".mp4")
    write_video(silent, [("stripes", 1), (label.replace("none", "waves"), 2)], number)
    times = np.arange(24_000) / 8000
    tone = np.sin(2 * np.pi * 1000 * times) * (times > 1) * (label == "spokes")
    samples = np.float32(0.3 * tone + np.random.default_rng(number).normal(0, 0.01, len(times)))
    with av.open(silent) as source, av.open(path, "w") as container:
        picture = container.add_stream_from_template(source.streams.video[0])
        sound = container.add_stream("aac", 8000, layout="mono", bit_rate=8000)
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = picture
            container.mux(packet)
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate, frame.pts = 8000, 0
        container.mux([*sound.encode(frame), *sound.encode()])
    silent.unlink()


def let_fusion_win(study):
    """On so few videos a single feature is chosen, so the last job runs again on the fused candidates alone."""
    with chdir(study):
        file = Path("work/small/final_model.json")
        text, times = file.read_text().splitlines()
        order = json.loads(text)
        order["input"]["detectors"] = [
            own for own in order["input"]["detectors"] if "/fuse/" in own or ".joint." in own
        ]
        file.write_text(f"{json.dumps(order)}\n{times}\n")
        carry_out(file, threads=1)


def pin(folder, study):
    def run(target, **sections):
        config = BASE | {name: BASE.get(name, {}) | values for name, values in sections.items()}
        (study / "config.yaml").write_text(yaml.safe_dump(config))
        command = [sys.executable, "-c", "import vidence.cli as c; c.main()", "run", "config.yaml", "--cores=2", target]
        subprocess.run(command, cwd=study, check=True)

    (study / "videos").mkdir()
    for number in range(18):
        write_clip(study / f"videos/v{number:02d}.mkv", number)
    rows = "".join(f"videos/v{number:02d}.mkv,{LABELS[number % 3]}\n" for number in range(18))
    (study / "videos.csv").write_text(f"path,labels\n{rows}")
    (folder / "models").mkdir(parents=True)
    for name, events in EVENT_MODELS.items():
        run("models", events=events)
        if "fusion" in events:
            let_fusion_win(study)
        shutil.copy(study / "results/small/events/model", folder / "models" / name)
    concepts = {"small": {"path": "videos.csv", "tasks": ["concepts"]}}
    run("all", datasets=concepts, concepts={"min_positives": 2, "folds": 2, "C": [1]})
    shutil.copy(study / "results/small/concepts/model", folder / "models/concepts")
    shutil.copytree(study / "results/small/concepts/index", folder / "index", ignore=shutil.ignore_patterns(".*"))
    shutil.copytree(study / "stored/small", folder / "stored/small")
    shutil.copytree(study / "videos", folder / "videos")
    shutil.copy(study / "videos.csv", folder)
    (folder / "config.yaml").write_text(yaml.safe_dump(BASE))
    pin_pickles(folder / "estimators.pickle")
    (folder / "answers.json").write_text(json.dumps(answers(folder), indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pin(Path(sys.argv[1]).absolute(), Path(scratch))
