"""Construct a topic study from a corpus of isolated signs, for trying the pose and donor features.

    python examples/topics_constructed.py CORPUS.npz FOLDER [--fps 12.5]

FOLDER gets the joined videos, their table, a spec, and `donor-corpus.npz`: the training signers' clips, on which a
donor can be trained without meeting a validation or test signer.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.errors import InputError
from signlab.models.npz import read_npz, write_npz
from signlab.models.topics.constructed import Construction, construct, split_signers

SPEC = """name = "Constructed topics"
data = "topics.tsv"
constructed = true
features = ["cartesian", "angular"]  # add "donor", with donor = "ID"
architectures = ["lstm", "transformer", "perceiver", "best", "majority"]
preset = "cpu"
window = 2.0
stride = 0.8
"""


def write_study(corpus: Corpus, plan: Construction, folder: Path) -> None:
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    with (folder / "topics.tsv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, delimiter="\t")
        table.writerow(["video_id", "split", "topic", "signers", "poses"])
        for video in construct(corpus, plan):
            path = f"videos/{video.clip_id}.npz"
            write_npz(Corpus.from_clips([video], corpus.language, corpus.synthetic), folder / path)
            table.writerow([video.clip_id, video.columns["split"], video.label, video.columns["signers"], path])
    write_npz(corpus.take(np.flatnonzero(split_signers(corpus, plan.seed) == "train")), folder / "donor-corpus.npz")
    (folder / "topics.toml").write_text(SPEC)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--topics", type=int, default=Construction.topics)
    parser.add_argument("--signs", type=int, default=Construction.signs, help="in each video")
    parser.add_argument("--fps", type=float, default=Construction.fps, help="if the corpus states none")
    given = parser.parse_args()
    try:
        write_study(read_npz(given.corpus), Construction(given.topics, given.signs, fps=given.fps), given.folder)
    except InputError as error:
        raise SystemExit(str(error)) from None
