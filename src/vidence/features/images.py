"""What the features of whole frames accept."""

import numpy as np

from vidence.errors import InputError


def checked_rgb(image: np.ndarray) -> np.ndarray:
    """The image in one memory layout, so that functions compile once and may trust its shape."""
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or image.size == 0:
        raise InputError(f"an RGB image is uint8 of shape (height, width, 3), but this is {image.dtype} {image.shape}")
    return np.require(image, requirements=("C_CONTIGUOUS", "WRITEABLE"))
