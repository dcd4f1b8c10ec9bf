"""A learner that finds its earlier fits again."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from vidence.console import say, say_warning
from vidence.events.aligned_packs import AlignedPacks
from vidence.events.learner import Learner, Trained
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.learn.methods.registry import method_code
from vidence.learn.trainer import Cell
from vidence.pipeline.engine.current_job import open_cache
from vidence.pipeline.engine.journal import Journal
from vidence.pipeline.engine.outputs import as_record, from_record
from vidence.pipeline.engine.shards import Shard, read_records


class CachedLearner(Learner):
    def __init__(self, title: str, packs: AlignedPacks, settings: Mapping[str, Any], cuts: Iterable[Shard]) -> None:
        super().__init__(packs, settings, ((video, record.arrays["times"]) for video, record in read_records(cuts)))
        self._title = title

    def cache(self, kind: str, labels: np.ndarray, *further_code: str) -> Journal:
        settings = {key: value for key, value in self.settings.items() if key != "memory_mb"}  # it changes no result
        arrays = array_digest(labels, *([] if self.shot_starts is None else [self.shot_starts]))
        code = code_digest(Learner.__module__, *further_code), method_code(settings["method"])
        return open_cache(f"{kind}/{digest(self.packs.key, settings, arrays, code)}")

    def fit(self, labels: np.ndarray, cell: Cell) -> Trained:
        journal = self.cache("fits", labels)
        record = journal.get(digest(cell))
        say(f"{self._title}: {'reused' if record else 'training'}")
        trained = from_record(record or journal.put(digest(cell), *as_record(super().fit(labels, cell))), Trained)
        if not trained.converged:
            say_warning(f"{self._title}: the solver stopped short of its tolerance. A smaller C converges sooner.")
        return trained
