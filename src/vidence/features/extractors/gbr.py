"""Columbia374's Gabor texture of each frame."""

from vidence.features.extractors.whole_frame import WholeFrame
from vidence.features.gabor import gabor_texture


class Extractor(WholeFrame):
    describe = staticmethod(gabor_texture)
