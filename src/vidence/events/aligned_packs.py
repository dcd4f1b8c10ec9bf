"""The packs of one or more features, over the videos that all of them could read, at the first one's frame times."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vidence.events.joint import join_features, nearest_frames
from vidence.events.labels import EventLabels
from vidence.events.packs import Pack
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.learn.bags import Bags, members_of, starts_of
from vidence.learn.mil.video_vectors import mean_frames, pooled_roots


class AlignedPacks:
    def __init__(self, members: Sequence[Pack]) -> None:
        self.members = members
        self.names: list[str] = [pack.name for pack in members]
        places = [{video: n for n, video in enumerate(pack.videos)} for pack in self.members]
        first = self.members[0]
        self.videos = [video for video in first.videos if all(video in place for place in places)]
        self.positions = [np.array([place[video] for video in self.videos], np.int64) for place in places]
        """Where the videos lie in each pack."""
        self.bag_starts = starts_of(np.diff(first.bag_starts)[self.positions[0]])
        self.times = first.times[members_of(first.bag_starts, self.positions[0])]
        self.durations = first.durations[self.positions[0]]

    @cached_property
    def key(self) -> str:
        if len(self.members) == 1:
            return self.members[0].key
        return digest(
            [pack.key for pack in self.members], array_digest(*self.frames), code_digest(join_features.__module__)
        )

    @cached_property
    def frames(self) -> list[np.ndarray]:
        """For each pack, its frame that is nearest to each of `times`."""
        wanted = np.split(self.times, self.bag_starts[1:-1])
        return [
            np.concatenate(
                [
                    pack.bag_starts[n] + nearest_frames(pack.times[pack.bag_starts[n] : pack.bag_starts[n + 1]], times)
                    for n, times in zip(positions, wanted, strict=True)
                ]
            )
            for pack, positions in zip(self.members, self.positions, strict=True)
        ]

    @cached_property
    def bags(self) -> Bags:
        """A single pack stays mapped. Several are joined in memory."""
        if len(self.members) == 1:
            return self.members[0].bags
        return join_features([pack.bags for pack in self.members], self.frames, self.bag_starts)

    @property
    def rooted(self) -> list[bool]:
        """For each pack, whether its frames are square roots of histograms."""
        return [pack.feature.normalise == "sqrt" for pack in self.members]

    def video_vectors(self) -> Bags:
        """One frame for each video: of each pack the root of the pooled histogram, or else the mean frame."""
        vectors = [
            pooled_roots(pack.bags, which)
            if rooted
            else mean_frames(pack.bags, np.split(frames, self.bag_starts[1:-1]))
            for pack, rooted, which, frames in zip(self.members, self.rooted, self.positions, self.frames, strict=True)
        ]
        if len(vectors) == 1:
            return vectors[0]
        return join_features(vectors, [np.arange(len(self.videos))] * len(vectors), vectors[0].bag_starts)

    def labels(self, event: EventLabels) -> np.ndarray:
        """1, -1, or 0 for a video that takes no part."""
        sign = dict.fromkeys(event.ignored, 0) | dict.fromkeys(event.positive, 1)
        return np.array([sign.get(video, -1) for video in self.videos], np.int8)
