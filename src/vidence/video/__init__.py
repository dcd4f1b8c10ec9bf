"""Video files to upright frames with their times."""

from vidence.lazy import lazy_names

_HOMES = dict.fromkeys(("Frame", "all_frames", "frames_at", "sample_frames"), "vidence.video.frames")
_HOMES["Coverage"] = "vidence.video.source"
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
