"""Small data sets on disk, for tests of the readers. The files hold no video."""

from pathlib import Path

import pytest
from pydantic import TypeAdapter

from vidence.config.datasets import Dataset
from vidence.datasets.contents import Contents
from vidence.datasets.load import load_collection
from vidence.errors import InputError

_DATASET = TypeAdapter(Dataset)


def touch(folder, *names, content=None):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content or name.encode(errors="surrogateescape"))


def load(folder, **entry):
    settings = _DATASET.validate_python(entry, context={"folder": Path(folder)})
    collection, split = load_collection(settings, folder / "split.csv", Contents())
    if split:
        split.save()
    return collection


def problems(folder, **entry):
    with pytest.raises(InputError) as caught:
        load(folder, **entry)
    return [problem.replace(f"{folder}/", "") for problem in caught.value.problems]


def by_id(collection, field):
    return {video.id: getattr(video, field) for video in collection.videos}
