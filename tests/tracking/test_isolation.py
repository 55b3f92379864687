import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest

from signlab.models.errors import InputError
from signlab.worker.tracking import open_tracker, tracker_version
from signlab.worker.tracking.isolation import IsolatedTracker
from tests.tracking import faulty
from tests.tracking.videos import numbered, write

COMMAND = [sys.executable, faulty.__file__]


@pytest.fixture
def tracker():
    with closing(IsolatedTracker(COMMAND, "faulty")) as tracker:
        yield tracker


@pytest.fixture
def good(tmp_path):
    return write(tmp_path / "good.mp4", numbered(3))


def asking_for(fault, tmp_path, frames=1):
    return write(tmp_path / "bad.mp4", [np.zeros((16, fault, 3), np.uint8)] * frames)


def wait_until_dead(pid):
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE or psutil.Process(pid).num_threads() > 1:
            time.sleep(0.02)


@pytest.mark.parametrize(("fault", "reason"), [(faulty.CRASH, "crashed .Segm"), (faulty.RAISE, "MemoryError: no room")])
def test_crash_costs_that_clip_alone(tracker, tmp_path, good, fault, reason):
    with pytest.raises(InputError, match=reason):
        tracker.track(asking_for(fault, tmp_path))
    assert len(tracker.track(good).xy) == 3


def test_hang_costs_that_clip_alone_and_a_long_video_is_no_hang(tmp_path):
    with closing(IsolatedTracker(COMMAND, "faulty", patience=2)) as tracker:
        with pytest.raises(InputError, match="hung for 2 s"):
            tracker.track(asking_for(faulty.HANG, tmp_path))
        assert len(tracker.track(asking_for(faulty.SLOW, tmp_path, frames=50)).xy) == 50


def test_process_stays_warm_after_an_unusable_video(tracker, tmp_path, good):
    pid = tracker.pid
    with pytest.raises(InputError, match="does not exist"):
        tracker.track(tmp_path / "absent.mp4")
    assert len(tracker.track(good).xy) == 3
    assert tracker.pid == pid


def test_death_between_clips_costs_none(tracker, good):
    os.kill(tracker.pid, signal.SIGKILL)
    wait_until_dead(tracker.pid)
    assert len(tracker.track(good).xy) == 3


def test_interrupted_clip_is_not_taken_for_the_next(tracker, tmp_path, good):
    slow = asking_for(faulty.SLOW, tmp_path, frames=600)
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.3, signal.pthread_kill, (threading.get_ident(), signal.SIGUSR1)).start()
            tracker.track(slow)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert len(tracker.track(good).xy) == 3


@pytest.mark.timeout(60)
def test_busy_process_dies_with_its_parent(tmp_path):
    script = f"""
from pathlib import Path
from signlab.worker.tracking.isolation import IsolatedTracker
tracker = IsolatedTracker({COMMAND!r}, "faulty")
print(tracker.pid, flush=True)
tracker.track(Path({str(asking_for(faulty.SLOW, tmp_path, frames=3000))!r}))"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        while not any(file.path.endswith("bad.mp4") for file in child.open_files()):
            time.sleep(0.02)
        parent.kill()
    wait_until_dead(child.pid)
    assert parent.returncode == -signal.SIGKILL


def test_importing_the_interface_loads_nothing_heavy():
    script = "import sys, signlab.worker.tracking as t; t.tracker_version('direct'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"av", "cv2", "ai_edge_litert", "mediapipe", "torch"} & set(loaded)


def test_unknown_tracker():
    with pytest.raises(InputError, match="Did you mean 'direct'"):
        tracker_version("dirct")


def test_stock_tracker_says_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNLAB_STOCK_PYTHON", str(tmp_path / "python"))
    with pytest.raises(InputError, match="cannot be run.*SIGNLAB_STOCK_PYTHON"):
        open_tracker("stock")


def test_stock_tracker_refuses_another_release(tmp_path, monkeypatch):
    (tmp_path / "mediapipe-0.10.30.dist-info").mkdir()
    (tmp_path / "mediapipe-0.10.30.dist-info" / "METADATA").write_text("Name: mediapipe\nVersion: 0.10.30\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("SIGNLAB_STOCK_PYTHON", raising=False)
    with pytest.raises(InputError, match="mediapipe 0.10.30 is installed, not 0.10.21"):
        open_tracker("stock")
