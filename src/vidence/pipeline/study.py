"""One data set of a run, with what its plans have in common."""

import difflib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vidence.concepts.annotation import concepts_of
from vidence.config.datasets import Dataset
from vidence.config.run import Config
from vidence.datasets.array_files import find_arrays
from vidence.datasets.collection import TEST, TRAIN, UNLABELLED, Collection, Video
from vidence.datasets.contents import Contents
from vidence.datasets.reading import Findings
from vidence.datasets.stored_split import GeneratedSplit
from vidence.fingerprint import digest
from vidence.pipeline.engine.folders import RESULTS
from vidence.pipeline.engine.journal import SLOTS, slot_of
from vidence.pipeline.engine.shards import Source
from vidence.pipeline.facts import Drawing, ListedVideo, Listing

VIDEOS_PER_SHARD, BYTES_PER_SHARD, MAX_SHARDS = 80, 2**28, 128


@dataclass
class Study:
    name: str
    settings: Dataset
    collection: Collection
    config: Config
    contents: Contents
    generated_split: GeneratedSplit | None

    @property
    def title(self) -> str:
        return f"{self.name} ({self.settings.caption})" if self.settings.caption else self.name

    def results(self, *parts: str) -> str:
        return "/".join((RESULTS, self.name, *parts))

    @cached_property
    def roles(self) -> dict[str, list[Video]]:
        """TRAIN (with Columbia374's held-out partitions), TEST and UNLABELLED, missing videos included."""
        roles: dict[str, list[Video]] = {TRAIN: [], TEST: [], UNLABELLED: []}
        for video in self.collection.videos:
            roles[video.split if video.split in roles else TRAIN].append(video)
        return roles

    def present(self, role: str) -> list[Video]:
        return [video for video in self.roles[role] if not video.missing]

    @cached_property
    def concepts(self) -> list[str]:
        """The annotated concepts that the config asks for."""
        only = self.config.concepts.only
        return [concept for concept in concepts_of(self.collection) if only is None or concept in only]

    def save(self) -> None:
        self.contents.save()
        if self.generated_split:
            self.generated_split.save()

    def wildcards(self, **others: str) -> dict[str, str]:
        return {"dataset": self.name, **others}

    def listing(self) -> Listing:
        videos = self.collection.videos
        return {v.id: ListedVideo(v.path, v.split, v.labels, v.group, v.missing, v.columns) for v in videos}

    def drawing(self) -> Drawing:
        return Drawing(self.title, self.config.plots.formats, self.config.plots.dpi)

    @cached_property
    def arrays(self) -> dict[str, Path]:
        """Each video's file in `precomputed.folder`, by id."""
        files, findings = {}, Findings()
        for video in (video for video in self.collection.videos if not video.missing):
            with findings.gathering():
                files[video.id] = find_arrays(str(self.config.precomputed.folder), video.path, video.id)
        findings.raise_problems()
        return files

    def bundle(self, sources: Sequence[Source]) -> dict[str, list[Source]]:
        """Videos into jobs, by name. A job holds neighbouring slots, so that it opens few of the cache's files."""
        ordered = sorted(sources, key=lambda source: (slot_of(source.size), source.video))
        if (size := self.config.jobs.videos_per_job) != "auto":
            return {digest(ordered[n].video)[:12]: ordered[n : n + size] for n in range(0, len(ordered), size)}
        wanted = max(len(sources) / VIDEOS_PER_SHARD, sum(source.size for source in sources) / BYTES_PER_SHARD)
        count = 2  # a power of two, so that a new video seldom moves the others
        while count < min(wanted, MAX_SHARDS):
            count *= 2
        shards = defaultdict(list)
        for source in ordered:
            shards[f"{slot_of(source.size) * count // SLOTS + 1}of{count}"].append(source)
        return shards


def unknown_names(wanted: Iterable[str] | None, known: set[str]) -> Iterator[str]:
    """Those that no data set has, each quoted and with the nearest that one has."""
    for name in wanted or ():
        if known and name not in known:
            yield f"`{name}`" + "".join(f"; did you mean `{n}`?" for n in difflib.get_close_matches(name, known, n=1))


def source_of(video: Video) -> Source:
    return Source(video.id, video.path, video.size, video.stamp, os.access(video.path, os.R_OK))
