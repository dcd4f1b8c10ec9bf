"""The folders of the Columbia374 distribution (Section 4 of its report). Names are matched in any case.

<set>/lists/<set>_<partition>.pat, <video>.prg        <set>/features/subshot_<feature>/<video>.<feature>
<set>/annotation/<concept>/<video>.ann                <set>/models/<concept>/subshot_<feature>/model.mat
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote

from vidence.config.datasets import Columbia374Dataset, ShotBenchmark
from vidence.console import counted
from vidence.datasets.collection import TEST, TRAIN, UNLABELLED, Collection, Video
from vidence.datasets.concept_data import DIMENSIONS, ConceptData, ListedSubshot, shot_of
from vidence.datasets.formats.runs import QRELS_TOPIC_OFFSET, read_qrels
from vidence.datasets.reading import Findings, some
from vidence.datasets.shot_tables import check_order
from vidence.datasets.split_names import SPLIT_NAMES
from vidence.errors import InputError
from vidence.tables.sheets import read_lines


def file_name(name: str) -> str:
    """A concept or video as one part of a path. `unquote` gives it back."""
    return re.sub(r'^\.|[%/\\:*?"<>|\x00-\x1f]', lambda match: quote(match[0], safe="").replace(".", "%2E"), name)


def _entries(folder: Path | None) -> dict[str, Path]:
    listed = sorted(folder.iterdir()) if folder and folder.is_dir() else []
    return {unquote(path.name): path for path in listed if not path.name.startswith(".")}


def _child(folder: Path | None, *names: str) -> Path | None:
    return next((path for name, path in _entries(folder).items() if name.casefold() in names), None)


def _files(folder: Path | None, suffix: str) -> dict[str, str]:
    """By the folded name of their video."""
    named = ((name.casefold(), path) for name, path in _entries(folder).items())
    return {name.removesuffix(suffix): str(path) for name, path in named if name.endswith(suffix)}


@dataclass(frozen=True)
class Distribution:
    """The development set with one test set."""

    development: Path
    sets: list[Path]
    splits: dict[str, str]
    """By video."""

    @classmethod
    def open(cls, settings: ShotBenchmark, findings: Findings) -> "Distribution":
        folders = [settings.path, *_entries(settings.path).values()]
        lists = {folder: _partitions(found) for folder in folders if (found := _child(folder, "lists"))}
        trained = [folder for folder, partitions in lists.items() if TRAIN in partitions]
        if len(trained) != 1:
            raise InputError(
                f"{settings.path}: needs one set with a train list, as in TRECVID2005/lists/trecvid2005_train.pat, "
                f"but has {len(trained)}"
            )
        development = tested = trained[0]
        if settings.test:
            matching = [f for f in lists if f.name.casefold().endswith(settings.test.casefold()) and TEST in lists[f]]
            if len(matching) != 1:
                having = some(folder.name for folder in lists if TEST in lists[folder]) or "none"
                raise InputError(f"{settings.path}: `test: {settings.test}` must name a set with a test list: {having}")
            tested = matching[0]
        partitions = {split: path for split, path in lists[development].items() if split != TEST}
        partitions |= {split: path for split, path in lists[tested].items() if split == TEST}
        splits: dict[str, str] = {}
        for split, path in partitions.items():
            for _, video in read_lines(path):
                if splits.setdefault(video, split) != split:
                    findings.problems.append(f"{path}: {video} is in the {splits[video]} partition too")
        return cls(development, list(dict.fromkeys([development, tested])), splits)

    def annotation(self) -> dict[str, dict[str, str]]:
        videos = {video.casefold(): video for video, split in self.splits.items() if split != UNLABELLED}
        files: dict[str, dict[str, str]] = defaultdict(dict)
        for folder in self.sets:
            for concept, entry in _entries(_child(folder, "annotation", "annotations")).items():
                for video, path in _files(entry, ".ann").items():
                    if video in videos:
                        files[videos[video]][concept] = path
        return dict(files)

    def features(self, findings: Findings) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {name: {} for name in DIMENSIONS}
        for folder in self.sets:
            for name in DIMENSIONS:
                found[name] |= _files(_child(_child(folder, "features"), name, f"subshot_{name}"), f".{name}")
        features = {}
        for video in self.splits:
            paths = {name: files[video.casefold()] for name, files in found.items() if video.casefold() in files}
            if len(paths) == len(DIMENSIONS):
                features[video] = paths
            elif paths:
                lacking = " or .".join(name for name in DIMENSIONS if name not in paths)
                findings.problems.append(f"{next(iter(paths.values()))}: its video has no .{lacking} file")
        return features

    def programs(self, findings: Findings) -> dict[str, list[ListedSubshot]]:
        """The subshots that the .prg files list."""
        lists = [found for folder in self.sets if (found := _child(folder, "lists"))]
        files = {unquote(path.stem).casefold(): path for folder in lists for path in folder.rglob("*.[pP][rR][gG]")}
        programs = {}
        for video in self.splits:
            if path := files.get(video.casefold()):
                programs[video] = [
                    ListedSubshot(name, shot_of(name), math.nan, math.nan) for _, name in read_lines(path)
                ]
                check_order(programs[video], str(path), findings)
        return programs

    def models(self, findings: Findings) -> dict[str, dict[str, str]]:
        models: dict[str, dict[str, str]] = defaultdict(dict)
        for concept, folder in _entries(_child(self.development, "models")).items():
            for name in DIMENSIONS if folder.is_dir() else ():
                if path := _child(_child(folder, name, f"subshot_{name}"), "model.mat"):
                    models[concept][name] = str(path)
                else:
                    findings.problems.append(f"{folder}: has no subshot_{name}/model.mat")
        if not models:
            findings.problems.append(f"{self.development}: has no models/<concept>/subshot_gcm/model.mat")
        return dict(models)

    def collection(
        self, settings: ShotBenchmark, data: ConceptData, files: dict[str, tuple[str, int, int]], findings: Findings
    ) -> Collection:
        """`files` gives the path, size and time of each video that has something to extract from."""
        if missing := [video for video in self.splits if video not in files]:
            lacks = f"No data for {len(missing):,} of the {counted(len(self.splits), 'listed video')}: {some(missing)}."
            (findings.notes if files else findings.problems).append(f"{settings.path}: {lacks}")
        concepts = set(data.models) or {concept for marks in data.annotation.values() for concept in marks}
        if not concepts:
            findings.problems.append(f"{self.development}: has no annotation/<concept>/<video>.ann")
        numbers, qrels = _judged(settings, concepts, findings)
        videos = []
        for video, split in self.splits.items():
            path, size, stamp = files.get(video, ("", 0, 0))
            videos.append(Video(video, path, split, (), video, size, stamp, missing=video not in files))
        return Collection(tuple(videos), (), concepts=replace(data, numbers=numbers, qrels=qrels))


def _partitions(lists: Path) -> dict[str, Path]:
    named = ((path.stem.rpartition("_")[2].lower(), path) for path in sorted(lists.rglob("[!.]*.[pP][aA][tT]")))
    return {SPLIT_NAMES[name]: path for name, path in named if name in SPLIT_NAMES}


def _judged(settings: ShotBenchmark, concepts: set[str], findings: Findings) -> tuple[dict, dict]:
    """The numbers and the qrels, by the concepts' own spelling."""

    def bare(name: str) -> str:
        return re.sub(r"[\W_]", "", name).casefold()

    spelling = {bare(concept): concept for concept in concepts}
    matched = {name: name if name in concepts else spelling.get(bare(name)) for name in settings.numbers}
    numbers = {concept: settings.numbers[name] for name, concept in matched.items() if concept}
    if unknown := [name for name, concept in matched.items() if not concept]:
        findings.notes.append(f"`numbers` names concepts that {settings.path} lacks, left out: {some(unknown, 20)}.")
    if len(set(numbers.values())) < len(numbers):
        findings.problems.append(f"{settings.path}: `numbers` gives two concepts the same number")
    if not settings.qrels:
        return numbers, {}
    topics = read_qrels(settings.qrels)
    qrels = {c: topics[topic] for c, n in numbers.items() if (topic := str(n + QRELS_TOPIC_OFFSET)) in topics}
    if not qrels:
        findings.problems.append(
            f"{settings.qrels}: `numbers` leads to none of its topics, {some(topics)}. `Car: 47` means topic 1047."
        )
    elif len(qrels) < len(topics):
        findings.notes.append(f"{settings.qrels}: only {counted(len(qrels), 'topic')} of {len(topics)} with a concept.")
    return numbers, qrels


def read_columbia374(settings: Columbia374Dataset, findings: Findings) -> Collection:
    distribution = Distribution.open(settings, findings)
    data = ConceptData(
        subshots=distribution.programs(findings),
        features=distribution.features(findings),
        annotation=distribution.annotation(),
        models=distribution.models(findings) if settings.models == "released" else {},
    )
    return distribution.collection(settings, data, dict.fromkeys(data.features, ("", 0, 0)), findings)
