"""Which file in a folder of precomputed features belongs to which video."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from vidence.errors import InputError

SUFFIXES = (".npy", ".npz")
_FOLDERS_MATCHED = 3


def find_arrays(folder: str | Path, video: str | Path, video_id: str = "") -> Path:
    """The .npy or .npz that is named by the id, or else as the end of the video's path, folders included if it can."""
    for name in _names(Path(video), video_id):
        found = [path for suffix in SUFFIXES if (path := Path(folder, name + suffix)).is_file()]
        if len(found) > 1:
            raise InputError(f"{folder}: has both {name}.npy and {name}.npz; keep one")
        if found:
            return found[0]
    raise InputError(f"{folder}: has neither {name}.npy nor {name}.npz, for {video}")


def shared_arrays(claims: Iterable[tuple[Path, str, str]]) -> list[str]:
    """A problem for each file that different videos would get. A claim is a file, a video's path and its content."""
    owners: dict[Path, tuple[str, str]] = {}
    problems = []
    for file, video, content in claims:
        owner, its_content = owners.setdefault(file, (video, content))
        if owner != video and not its_content == content != "":
            problems.append(
                f"{file} would serve both {owner} and {video}. Give each its own, in folders like the videos', "
                f"such as {Path(*Path(video).with_suffix(file.suffix).parts[-2:])}."
            )
    return problems


def _names(video: Path, video_id: str) -> Iterator[str]:
    if video_id:
        yield video_id
    parts = video.absolute().with_suffix("").parts[1:]
    for length in range(min(len(parts), 1 + _FOLDERS_MATCHED), 0, -1):
        yield "/".join(parts[-length:])
