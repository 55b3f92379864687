from dataclasses import replace

import numpy as np
import pytest

from signlab.app.store import expiry
from signlab.worker.tracking import MAX_FRAMES
from tests.recognisers.made_up import LANGUAGE
from tests.released.test_released import opened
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


@pytest.fixture
def taught(tmp_path, synthetic_tracker, request):
    """A lab with the recogniser `signs`, as 0.1.0 stored it, and with no job waiting."""
    with opened(getattr(request, "param", "home"), tmp_path) as lab:
        for job in lab.api.get("jobs", params={"state": "queued"}).json():
            lab.api.post(f"jobs/{job['id']}/cancel")
        expiry.sweep(lab.store)  # their uploads
        yield lab
