"""Frames and texts as unit vectors, by a pretrained Hugging Face model. PyTorch is imported when one is built.

Everything runs in float32. A matrix product may round a row by the shape of its batch, so every batch has one shape:
a single frame on a CPU, where more are no faster, and GPU_BATCH frames, padded at the end, on a GPU.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vidence.errors import InputError
from vidence.features.images import checked_rgb
from vidence.features.weights import locate_trained_weights, locate_weights, needs_encoders_extra, weights_digest

GPU_BATCH = 32
_SIZES = {"dinov2": (224, 168)}  # it takes any multiple of its patch, so frames keep the usual 4:3
_LOCAL_FILES_AND_NO_CODE: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


class Encoder:
    """`name` is `dinov2`, `siglip`, a Hugging Face name or a folder. Given a `digest`, other weights are refused."""

    def __init__(self, name: str | Path, *, digest: str | None = None, revision: str | None = None) -> None:
        with needs_encoders_extra():
            import torch
            import transformers
        self.name = str(name)
        self.folder = locate_trained_weights(name, digest, revision) if digest else locate_weights(name, revision)
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self._batch = GPU_BATCH if self.device == "cuda" else 1
        with _loading(self.name):
            model, loaded = transformers.AutoModel.from_pretrained(
                self.folder,
                dtype=torch.float32,
                use_safetensors=True,
                output_loading_info=True,
                **_LOCAL_FILES_AND_NO_CODE,
            )
            # Absent weights are drawn at random. A classifier's checkpoint often lacks the pooler, which can be spared.
            absent = sorted(loaded["missing_keys"])
            if needed := [key for key in absent if not key.startswith("pooler.")]:
                raise ValueError(f"it lacks {len(needed)} of its weights, such as {needed[0]}")
            self._model, self._has_pooler = model.to(self.device).eval(), not absent
            settings = json.loads((self.folder / "preprocessor_config.json").read_text(encoding="utf-8"))
            self.size: tuple[int, int] = _SIZES.get(model.config.model_type) or _input_size(settings)
            """The (width, height) to decode frames to. Whole frames are scaled, never cropped."""
            self._scale, self._shift = _normalisation(settings)

    @cached_property
    def digest(self) -> str:
        return weights_digest(self.folder)

    @cached_property
    def dimensions(self) -> int:
        return self.encode([np.zeros((*self.size[::-1], 3), np.uint8)]).shape[1]

    def encode(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """A float32 row of length 1 for each uint8 RGB image. One batch of images is held at a time."""
        forward = getattr(self._model, "get_image_features", self._model)
        return self._rows(forward, "pixel_values", map(self._pixels, images))

    def encode_text(self, texts: Sequence[str]) -> np.ndarray:
        """Rows in the space of `encode`, for models that read text, such as `siglip`. A long text is cut short."""
        if not hasattr(self._model, "get_text_features"):
            raise InputError(f"{self.name} cannot encode text: choose a model that can, such as siglip")
        if isinstance(texts, str):
            raise InputError(f"encode_text takes a list of texts: write [{texts!r}]")
        length = self._model.config.text_config.max_position_embeddings
        # SigLIP reads a text's meaning at its last position, so it must be padded as it was in training.
        tokens = (self._tokenizer(text, padding="max_length", max_length=length, truncation=True) for text in texts)
        return self._rows(self._model.get_text_features, "input_ids", (np.array(t["input_ids"]) for t in tokens))

    @cached_property
    def _tokenizer(self) -> Any:
        # It reads tokenizer.json alone, where a model's own class may need sentencepiece and protobuf.
        from transformers import PreTrainedTokenizerFast

        with _loading(self.name):
            return PreTrainedTokenizerFast.from_pretrained(self.folder, **_LOCAL_FILES_AND_NO_CODE)

    def _pixels(self, image: np.ndarray) -> np.ndarray:
        image = cv2.resize(checked_rgb(image), self.size, interpolation=cv2.INTER_AREA)
        return np.ascontiguousarray((image * self._scale + self._shift).transpose(2, 0, 1))

    def _rows(self, forward: Callable[..., Any], argument: str, inputs: Iterator[np.ndarray]) -> np.ndarray:
        import torch

        blocks = []
        while batch := list(islice(inputs, self._batch)):
            padded = np.stack(batch + batch[-1:] * (self._batch - len(batch)))
            with torch.inference_mode():
                vectors = self._vectors(forward(**{argument: torch.from_numpy(padded).to(self.device)}))
                blocks.append(torch.nn.functional.normalize(vectors.flatten(1))[: len(batch)].cpu().numpy())
        return np.concatenate(blocks) if blocks else np.empty((0, self.dimensions), np.float32)

    def _vectors(self, output: Any) -> Any:
        if not isinstance(output, dict):  # transformers 4 gives a two-tower model's vectors bare
            return output
        if self._has_pooler and "pooler_output" in output:
            return output["pooler_output"]
        if "last_hidden_state" not in output or output["last_hidden_state"].ndim != 3:
            raise InputError(f"{self.name}: gives neither a pooled vector nor a class token for an image")
        return output["last_hidden_state"][:, 0]


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Keep progress bars out of job logs, and name the model in whatever its files make transformers raise."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{name}: cannot be loaded as an encoder ({cause})") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _input_size(settings: dict[str, Any]) -> tuple[int, int]:
    size = (settings.get("do_center_crop", True) and settings.get("crop_size")) or settings["size"]
    if isinstance(size, int):
        return size, size
    return (size["width"], size["height"]) if "width" in size else (size["shortest_edge"],) * 2


def _normalisation(settings: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The factor and the addend that take 0 to 255 to the model's range."""
    rescale = settings.get("rescale_factor", 1 / 255) if settings.get("do_rescale", True) else 1
    mean, deviation = (settings["image_mean"], settings["image_std"]) if settings.get("do_normalize") else (0, 1)
    return np.divide(rescale, deviation, dtype=np.float32), -np.divide(mean, deviation, dtype=np.float32)
