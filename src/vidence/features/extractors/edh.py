"""Columbia374's edge direction histogram of each frame."""

from vidence.features.edges import edge_directions
from vidence.features.extractors.whole_frame import WholeFrame


class Extractor(WholeFrame):
    describe = staticmethod(edge_directions)
