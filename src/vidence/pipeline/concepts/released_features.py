"""Read a bundle of videos' Columbia374 feature files into the cache."""

from vidence.concepts.exchange.feature_files import read_feature_files
from vidence.datasets.concept_data import ListedSubshot
from vidence.fingerprint import code_digest, file_digest
from vidence.pipeline.concepts.outputs import KeyframeShard
from vidence.pipeline.engine.journal import Record
from vidence.pipeline.engine.shards import Source, process_videos


def run(
    videos: list[Source], files: dict[str, dict[str, str]], listed: dict[str, list[ListedSubshot]]
) -> KeyframeShard:
    """A video stands under its .gcm file. `listed` has the subshots of its .prg."""
    beside = {path: files[video] for video, path, *_ in videos}

    def arguments(video: str) -> tuple:
        return [name for name, *_ in listed.get(video, ())], [file_digest(path) for path in files[video].values()]

    def read(path: str, names: list[str], _contents: list[str]) -> Record:
        return Record({}, read_feature_files(beside[path], names))

    cache = f"keyframes/{code_digest(read_feature_files.__module__)}"
    return KeyframeShard(**vars(process_videos("feature files", videos, cache, read, arguments)))
