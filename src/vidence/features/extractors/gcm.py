"""Columbia374's grid colour moments of each frame."""

from vidence.features.colour import grid_colour_moments
from vidence.features.extractors.whole_frame import WholeFrame


class Extractor(WholeFrame):
    describe = staticmethod(grid_colour_moments)
