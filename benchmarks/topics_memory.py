"""Peak memory of a topic study on synthetic features of How2Sign's size.

    python benchmarks/topics_memory.py FOLDER [--hours 80]

It needs 0.36 GB of disk an hour under FOLDER, and removes what it wrote. First each network at the paper's size takes
one training step on the longest video, which is also a full batch. Then `signlab topics run` reads all the features,
takes one epoch of a small Transformer over whole videos, and scores the test videos.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import psutil

SPLITS = {"train": 2192, "val": 115, "test": 149}
FPS, WIDTH, LONGEST, TOPICS = 24, 1024, 20_000, 10
SPEC = """data = "topics.tsv"
constructed = true
features = ["i3d"]
architectures = ["transformer"]
runs = 1
preset = "smoke"
[training]
epochs = 1
learning_rate = 1e-3
crop = 0
batch_steps = 20000
"""


def write_features(folder: Path, hours: float) -> int:
    """Noise with a trace of the topic. Each split holds a video of the greatest length."""
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((2 * LONGEST, WIDTH), np.float32).astype(np.float16)
    shares = rng.lognormal(0, 0.55, sum(SPLITS.values()))
    lengths = iter(np.ceil(shares / shares.sum() * hours * 3600 * FPS).clip(1, LONGEST).astype(int))
    rows, total = ["video_id\tsplit\ttopic\tfeatures"], 0
    for split, count in SPLITS.items():
        with h5py.File(folder / f"{split}.h5", "w") as file:
            for number in range(count):
                frames, start = max(next(lengths), LONGEST * (number == 0)), rng.integers(LONGEST)
                video = noise[start : start + frames].copy()
                video[:, number % TOPICS] += 1
                file[f"{split}{number}"] = video
                rows.append(f"{split}{number}\t{split}\t{number % TOPICS}\t{split}.h5")
                total += frames
    (folder / "topics.tsv").write_text("\n".join(rows))
    (folder / "topics.toml").write_text(SPEC)
    return total


def study_peak(folder: Path) -> int:
    """The most bytes resident in the command, its worker and the worker's one slot together, mapped files included."""
    command = [str(Path(sys.executable).with_name("signlab")), "topics", "run", str(folder / "topics.toml")]
    process = psutil.Popen(command, env=os.environ | {"SIGNLAB_HOME": str(folder / "home"), "SIGNLAB_SLOTS": "1"})
    peak = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak


def paper_step_peak(architecture: str) -> int:
    import torch

    from signlab.models.topics.networks import Shape
    from signlab.models.topics.spec import TopicSpec
    from signlab.models.topics.training import train
    from signlab.models.topics.videos import Videos

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    spec = TopicSpec(data="unused", features=["i3d"], preset="paper", training={"epochs": 1})
    video = np.random.default_rng(0).standard_normal((LONGEST, WIDTH), np.float32)
    videos = Videos.in_memory([video], np.array([0]))
    train(architecture, Shape(WIDTH, TOPICS), spec.candidates(architecture, "i3d")[0][1], videos, videos, seed=0)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hours", type=float, default=80)
    given = parser.parse_args()
    for name in ("lstm", "transformer", "perceiver"):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(f"One step of the paper's {name}: {pool.apply(paper_step_peak, [name]) / 1e9:.2f} GB", flush=True)
    with tempfile.TemporaryDirectory(dir=given.folder) as scratch:
        frames = write_features(Path(scratch), given.hours)
        print(f"{frames:,} synthetic frames, {frames * WIDTH * 4 / 1e9:.1f} GB as float32", flush=True)
        print(f"The study's processes together: {study_peak(Path(scratch)) / 1e9:.2f} GB", flush=True)
