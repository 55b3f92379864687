from dataclasses import replace

import numpy as np
import pytest

from signlab.worker.tracking import MAX_FRAMES
from tests.recognisers.made_up import LANGUAGE
from tests.topics.lab import Lab
from tests.tracking import videos


class SyntheticTracker:
    """Decodes the video as a tracker does, and gives the synthetic clip whose number its first frame shows."""

    def track(self, path, segment=None, max_frames=MAX_FRAMES):
        decoded = videos.read(path, segment, max_frames)
        clip = videos.numbers(decoded)[0] % len(LANGUAGE)
        xy = LANGUAGE.xy[LANGUAGE.offsets[clip] : LANGUAGE.offsets[clip + 1]].astype(np.float32)
        time, recovered = np.arange(len(xy), dtype=np.float32) / 30, np.zeros((len(xy), 2), bool)
        aspect = float(LANGUAGE.aspect[clip])
        return replace(decoded, xy=xy, z=np.zeros_like(xy[..., 0]), time=time, recovered=recovered, aspect=aspect)

    def close(self):
        pass


@pytest.fixture
def synthetic_tracker(monkeypatch):
    for module in ("signlab.worker.jobs.corpus", "signlab.worker.recogniser_clips"):
        monkeypatch.setattr(f"{module}.open_tracker", lambda _: SyntheticTracker())


@pytest.fixture
def lab(tmp_path, synthetic_tracker):
    return Lab(tmp_path)
