"""Does handedness still matter, and can it be found?

    python benchmarks/handedness.py mirror DONOR.pt TARGET.npz...       accuracy with the test signers mirrored
    python benchmarks/handedness.py dominance TEACHER.npz TARGET.npz... learned dominance beside the paper's rule

Dominance is scored where a corpus has the columns `clip_dominance` and `handedness`, which training never reads.
"""

import argparse
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from signlab.models.arms import ARMS
from signlab.models.clips import Clips
from signlab.models.corpus import Corpus
from signlab.models.corpus.splits import Pool
from signlab.models.donor import Donor
from signlab.models.fewshot.adaptation import by_matching, describer
from signlab.models.fewshot.episodes import draw_episodes
from signlab.models.handedness.network import check_learning, start_learning
from signlab.models.handedness.pooling import Dominance, people, sides
from signlab.models.measures import measure
from signlab.models.npz import read_npz

MATCHES = {"both images": ARMS["best"].match, "one image": ("align", "ridge")}


def mirror_cost(donor: Donor, corpus: Corpus, eval_seeds: int) -> None:
    pool = Pool.of(corpus.clip_id, corpus.label, people(corpus), np.ones(len(corpus), bool))
    episodes = [episode for seed in range(eval_seeds) for episode in draw_episodes(pool, [1, 5], seed)]
    # The corpus followed by its mirror image, so that a test clip is mirrored by adding to its index.
    count = len(corpus)
    doubled = corpus.take(np.tile(np.arange(count), 2)).mirrored(np.arange(2 * count) >= count)
    clips = Clips.prepare(doubled, donor.view, donor.arm)
    for name, match in MATCHES.items():
        describe = describer(donor, clips, match)
        recorded, mirrored = (
            100
            * np.mean(
                [np.mean(by_matching(describe, replace(e, test=e.test + shift), match) == e.truth) for e in episodes]
            )
            for shift in (0, count)
        )
        print(f"  {name}: {recorded:.1f}% as recorded, {mirrored:.1f}% with the test signers mirrored")


def score_dominance(found: Dominance, corpus: Corpus, left_out: list[str]) -> None:
    signers, blank = people(corpus), np.full(len(corpus), "")
    labels = corpus.columns.get("clip_dominance", blank)
    known = (labels != "") & ~np.isin(corpus.label, left_out)
    handedness = {s: side for s, side in zip(signers, corpus.columns.get("handedness", blank), strict=True) if side}
    rule = measure(corpus).dominance
    for name, verdicts, votes in (
        ("paper's rule", rule, (rule == "left") - 0.5),
        ("learned, clip alone", sides(found.alone), found.alone),
        ("learned, pooled", sides(found.pooled), found.pooled),
    ):
        flipped = verdicts == "left"
        line = f"  {name}: {flipped.mean():.1%} flipped"
        if known.any():
            hits = flipped[known & (labels == "left")].mean(), 1 - flipped[known & (labels == "right")].mean()
            line += f"; balanced accuracy {np.mean(hits):.1%} ({hits[0]:.1%} left, {hits[1]:.1%} right)"
        if handedness:
            right = sum((votes[signers == s].mean() > 0) == (side == "left") for s, side in handedness.items())
            line += f"; {right} of {len(handedness)} signers by their mean"
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["mirror", "dominance"])
    parser.add_argument("source", type=Path)
    parser.add_argument("targets", type=Path, nargs="+")
    parser.add_argument("--eval-seeds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0, help="of the dominance network")
    parser.add_argument("--leave-out", nargs="*", default=[], help="words whose dominance labels are not scored")
    options = parser.parse_args()
    torch.set_num_threads(1)

    if options.task == "dominance":
        teacher, started = read_npz(options.source), time.process_time()
        network, training, lesson = start_learning(teacher, seed=options.seed)
        deque(training.epochs())
        print(f"Learned in {time.process_time() - started:.0f} CPU seconds.")
        print(f"Held-out one-handed clips: {check_learning(network, teacher, lesson)}")
    for path in options.targets:
        print(path.stem)
        corpus = read_npz(path)
        if options.task == "mirror":
            mirror_cost(Donor.load(options.source), corpus, options.eval_seeds)
        else:
            score_dominance(
                Dominance.of(*network.read(corpus), corpus.label, people(corpus)), corpus, options.leave_out
            )


if __name__ == "__main__":
    main()
