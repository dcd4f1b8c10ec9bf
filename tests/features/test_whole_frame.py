import numpy as np
import pytest

from vidence.demo import write_video
from vidence.errors import VidenceError
from vidence.features.extractors.whole_frame import WholeFrame
from vidence.video.source import Coverage


@pytest.mark.parametrize("second", [[1, np.nan], [1, np.inf], [1, 2, 3], [[1, 2]]])
def test_a_faulty_vector_is_named_by_its_feature_video_and_time(tmp_path, second):
    vectors = iter([[1, 2], second])

    class Extractor(WholeFrame):
        def describe(self, image):
            return np.array(next(vectors), np.float32)

    write_video(tmp_path / "v.mp4", [("rings", 2)], seed=0)
    rows = Extractor({"name": "mine", "interval": 1}, {}).rows(str(tmp_path / "v.mp4"), Coverage())
    assert next(rows).values.tolist() == [1, 2]
    with pytest.raises(VidenceError, match=r"mine must give 2 finite numbers .*v\.mp4 at 1 s"):
        next(rows)
