"""The entries under `datasets`: one section per format."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationInfo

from vidence.config.base import ConfigPath, OneOrMore, Section


class DatasetSection(Section):
    """The keys that every format has."""

    path: ConfigPath
    """The table or the folder that holds the data set."""
    segments: ConfigPath | None = None
    """A table of `video`, `label`, `start` and `end`: the truth for localisation and the annotation for concepts."""
    shots: ConfigPath | None = None
    """For concepts, your own subshots: a table of `video`, `start`, `end`, and any of `subshot`, `shot`, `keyframe`."""
    annotations: ConfigPath | None = None
    """For concepts: a table of `video`, `subshot`, `concept` and `label` (1, -1 or 0), a row per verdict."""
    transcripts: ConfigPath | None = None
    """For the concept run `A_CL3_3`: a folder of .srt or .vtt files named as the videos. Default: beside each video."""
    tasks: Annotated[tuple[Literal["events", "concepts"], ...], OneOrMore] = Field(("events",), min_length=1)
    """What to run: `events`, `concepts` or both."""
    caption: str = ""
    """A few words that follow the data set's name in every figure and in the report, such as `synthetic videos`."""
    published: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default={})
    """Published mean APs by event method, such as `video_bow: 0.39`. They appear beside ours, marked as published."""
    test_share: float = Field(1 / 3, ge=0, lt=1)
    """The share of labelled videos that is kept for testing, where the data set has no split of its own."""
    seed: int = Field(0, ge=0)
    """Seeds the generated split."""


class TableDataset(DatasetSection):
    """A CSV, TSV or .xlsx table with a row per video."""

    format: Literal["table"] = "table"
    """The default where `path` is a file."""


class FoldersDataset(DatasetSection):
    """A folder of videos per class."""

    format: Literal["folders"] = "folders"
    """The default where `path` is a folder."""


class CcvDataset(DatasetSection):
    """The Columbia Consumer Video database. `path` is the folder of categoryName.txt and the other lists."""

    format: Literal["ccv"]
    """Selects this format."""
    videos: ConfigPath | None = None
    """The folder of videos, named by YouTube id, in any subfolders. Default: `path`. Missing videos are counted."""
    released_features: Annotated[tuple[Literal["sift", "stip", "mfcc"], ...], OneOrMore] = ()
    """Use these released video-level features, from `path`, and no videos. They serve the video-level baseline only."""


class MedDataset(DatasetSection):
    """TRECVID MED11 or MED12. `path` is a folder with NIST's tables, in any subfolders."""

    format: Literal["med"]
    """Selects this format."""
    videos: ConfigPath | None = None
    """The folder of the HVC*.mp4 files, in any subfolders. Default: `path`. Missing videos are counted."""
    train: Annotated[tuple[str, ...], OneOrMore] = Field(("EVENTS",), min_length=1)
    """The sets of tables to train on, by the start of their names: `EVENTS` finds EVENTS_20110615_ClipMD.csv."""
    test: Annotated[tuple[str, ...], OneOrMore] = ()
    """The sets to test on, such as `MED11TEST`. Without any, the clips of `train` are split by `test_share`."""
    split: ConfigPath | None = None
    """Your own table of `ClipID` and `split` (train or test). It overrides the sides, and drops the clips it lacks."""
    events: Annotated[tuple[str, ...], OneOrMore] = ()
    """The events to report, by id (`E006`) or name. Default: all that have positives."""
    near_misses: Literal["negative", "ignore"] = "negative"
    """Whether `near_miss`, `related` and `not_sure` clips train as negatives. In the test they always are."""


class ShotBenchmark(DatasetSection):
    """`path` is a folder laid out as the Columbia374 distribution, which gives the partitions and the annotation."""

    tasks: Annotated[tuple[Literal["concepts"], ...], OneOrMore] = Field(("concepts",), min_length=1)
    """Only `concepts`."""
    test: str = ""
    """The set to test on, by the end of its folder's name, such as `2006`. Default: the set that is trained on."""
    qrels: ConfigPath | None = None
    """NIST's judgements of the test shots."""
    numbers: dict[str, Annotated[int, Field(ge=0)]] = Field(default={})
    """Each judged concept's number in that year, such as `Car: 47`. Case and punctuation of names do not matter."""


class Columbia374Dataset(ShotBenchmark):
    """The released features of Columbia374, or a tree that `concepts.export` wrote. No video is needed."""

    format: Literal["columbia374"]
    """Selects this format."""
    models: Literal["train", "released"] = "train"
    """`released` trains nothing, and scores with the distribution's own model.mat files."""


class TrecvidDataset(ShotBenchmark):
    """TRECVID 2005 and 2006 from NIST's keyframes or videos. Of `path`, only the lists and annotation are read."""

    format: Literal["trecvid"]
    """Selects this format."""
    keyframes: ConfigPath | None = None
    """A folder with, at any depth, a folder of keyframes per video, as in TRECVID2005_194/shot194_2_RKF.jpg."""
    videos: ConfigPath | None = None
    """The folder of videos, named as the shot reference names them, in any subfolders."""
    shot_reference: ConfigPath | None = None
    """The folder of the master shot reference's MPEG-7 files, in any subfolders."""


_PATH: TypeAdapter[ConfigPath] = TypeAdapter(ConfigPath)


def _with_format(entry: Any, info: ValidationInfo) -> Any:
    if isinstance(entry, str):
        entry = {"path": entry}
    if not isinstance(entry, dict) or "format" in entry:
        return entry
    is_folder = entry.get("path") and _PATH.validate_python(str(entry["path"]), context=info.context).is_dir()
    return {**entry, "format": "folders" if is_folder else "table"}


Dataset = Annotated[
    TableDataset | FoldersDataset | CcvDataset | MedDataset | TrecvidDataset | Columbia374Dataset,
    Field(discriminator="format"),
    BeforeValidator(_with_format),
]
