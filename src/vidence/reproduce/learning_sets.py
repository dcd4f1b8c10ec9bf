"""The small benchmarks of Andrews et al. (2002) and Yu et al. (2013), as their authors released them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vidence.errors import InputError

FILES = {
    "musk1": "mil/musk1norm_matlab.mat",
    "elephant": "mil/elephant_100x100_matlab.mat",
    "fox": "mil/fox_100x100_matlab.mat",
    "toy": "proportions/toy.mat",
    "heart": "proportions/heart_scale",
    "breast-cancer": "proportions/breast-cancer_scale_processed.mat",
    "dna-1": "proportions/dna.scale",
}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    from scipy.io.matlab import MatReadError

    try:
        yield
    except (MatReadError, OSError, KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not the released file ({error!r})") from error


def read_bags(folder: Path, name: str) -> tuple[list[np.ndarray], np.ndarray]:
    """A multiple-instance set's bags, and a label of 1 or −1 for each. The toy set has its instances' labels."""
    from scipy.io import loadmat

    with _reading(path := folder / FILES[name]):
        content = loadmat(path, simplify_cells=True)
        if name == "toy":
            ids, labels = content["split"]["train_bag_idx"], content["split"]["train_label"]
            return [content["data"][ids == n] for n in np.unique(ids)], labels[np.argsort(ids, kind="stable")]
        vectors, ids = content["features"].toarray(), content["bag_ids"]
        labels = content["labels"].toarray().ravel()
        members = [ids == bag for bag in np.unique(ids)]
        return [vectors[bag] for bag in members], np.array([labels[bag].max() for bag in members], np.int8)


def read_instances(folder: Path, name: str, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Vectors scaled to [−1, 1], and labels of 1 or −1. `dna-1` is class 1 against as many drawn from the rest."""
    from scipy.io import loadmat
    from sklearn.datasets import load_svmlight_file
    from sklearn.preprocessing import minmax_scale

    with _reading(path := folder / FILES[name]):
        if path.suffix == ".mat":
            content = loadmat(path, simplify_cells=True)["struct_data"]
            vectors, classes = content["fea"], content["label"]
        else:
            stored, classes = load_svmlight_file(str(path))
            vectors = stored.toarray()
        positive, negative = np.flatnonzero(classes == 1), np.flatnonzero(classes != 1)
        used = np.append(positive, random.permutation(negative)[: len(positive) if name == "dna-1" else None])
        return minmax_scale(vectors, (-1, 1))[used], np.where(classes[used] == 1, 1, -1)
