"""How fast a recogniser answers, and whether its estimate holds. docs/recognisers.md has the figures.

python benchmarks/recogniser.py speed                  each network, with untrained weights and synthetic clips
python benchmarks/recogniser.py rest NAME              a stored recogniser, through the API in this process
python benchmarks/recogniser.py held-out DONOR CORPUS  a stored donor, on signers and words that were left out
"""

import json
import time
from collections.abc import Callable
from functools import partial

import click
import numpy as np
import torch

from signlab.app.cli.connection import connect
from signlab.app.operations.jobs import get_job
from signlab.app.settings import Settings
from signlab.app.store import Store, corpora
from signlab.models.arms import ARMS, Arm
from signlab.models.audit.usable import usable_clips
from signlab.models.corpus import Corpus
from signlab.models.corpus.synthetic import generate
from signlab.models.donor import Donor
from signlab.models.recipes import View, preset_for
from signlab.models.recogniser import encoder
from signlab.models.recogniser.build import build
from signlab.models.recogniser.calibration import calibration_error
from signlab.models.recogniser.examples import spread, usual_shots
from signlab.models.recogniser.records import Mirroring
from signlab.models.recogniser.runtime import Recogniser
from signlab.models.transfer.jobs.donor import SavedDonor

# arm, preset, mirroring, words, examples a word. Describing examples with the paper's network is slow, so it has few.
NETWORKS: dict[str, tuple[Arm, str, Mirroring, int, int]] = {
    "best-cpu": (ARMS["best"], "cpu", "both", 50, 12),
    "ctrgcn-cpu": (ARMS["mirrored"], "cpu", "motion", 50, 12),
    "stgcn-cpu": (Arm(encoder="stgcn"), "cpu", "none", 50, 12),
    "best-paper": (ARMS["best"], "paper", "both", 50, 12),
    "ctrgcn-paper": (ARMS["mirrored"], "paper", "motion", 5, 2),
}
FRAMES, REPEATS, ROUNDS = 90, 40, 3


@click.group(help=__doc__)
def benchmark() -> None:
    torch.set_num_threads(1)


@benchmark.command()
@click.argument("networks", nargs=-1, type=click.Choice(list(NETWORKS)))
def speed(networks: tuple[str, ...]) -> None:
    for name in networks or NETWORKS:
        arm, preset, mirroring, words, shots = NETWORKS[name]
        donor = Donor.untrained(arm.at("donor"), preset_for(preset, arm.encoder).training, View(), ["a", "b"], 0)
        arm, began = encoder.adapted_arm(donor, mirroring), time.process_time()
        exported, between = encoder.export(donor, arm), time.process_time()
        model, _ = build(donor, arm, exported, generate(words, shots))
        making = f"export {between - began:.0f} s, build {time.process_time() - between:.0f} s"
        timing = _timed(partial(Recogniser(model).answer, _question()))
        click.echo(f"{name}, {words * shots} examples: {timing}; {len(model) / 1e6:.1f} MB; {making}")


@benchmark.command()
@click.argument("name")
def rest(name: str) -> None:
    """The time includes the client's, and reading the JSON."""
    frames = [[None if np.isnan(x) else [x, y] for x, y in frame] for frame in _question().xy.tolist()]
    body, headers = json.dumps({"clips": [{"landmarks": frames}]}), {"Content-Type": "application/json"}
    with connect() as client:
        click.echo(_timed(partial(client.post, f"recognisers/{name}/predict/landmarks", content=body, headers=headers)))


@benchmark.command("held-out")
@click.argument("donor_id", metavar="DONOR")
@click.argument("names", metavar="CORPUS...", nargs=-1, required=True)
def held_out(donor_id: str, names: tuple[str, ...]) -> None:
    """Three times over, build without a third of the signers (or sessions) and a fifth of the words, and ask those."""
    store = Store(Settings())
    donor = Donor.load(store.files.local(SavedDonor.model_validate(get_job(store, donor_id).result).weights))
    arm = encoder.adapted_arm(donor, "both")
    exported = encoder.export(donor, arm)
    for name in names:
        source = corpora.open_named(store, name)
        corpus, fit = source.corpus, usable_clips(source.corpus, source.measures).clips
        by = "signer" if (corpus.signer != "").all() else "session"
        group = np.unique(corpus.columns.get(by, corpus.signer), return_inverse=True)[1]
        word = np.unique(corpus.label, return_inverse=True)[1]
        estimates, rows = [], []
        for turn in range(ROUNDS):
            asked, unknown = group % ROUNDS == turn, word % 5 == turn
            examples = corpus.take(spread(corpus, fit & ~asked & ~unknown, usual_shots(word.max() + 1)))
            model, assessment = build(donor, arm, exported, examples)
            assert (found := assessment.estimate)
            estimates.append([found.accuracy, found.known_refused, found.unknown_refused])
            clips = corpus.take(np.flatnonzero(fit & asked))
            for answer, label in zip(Recogniser(model).answer(clips).predictions, clips.label, strict=True):
                best = answer.words[0]
                rows.append([label in examples.label, best.word == label, best.score, answer.none_of_these])
        known, hits, scores, refused = np.array(rows).T
        known = known > 0
        measured = 100 * np.array([hits[known].mean(), refused[known].mean(), refused[~known].mean()])
        click.echo(f"{name}, by {by}{' (not signer-disjoint)' * (by != 'signer')}{' (synthetic)' * corpus.synthetic}:")
        titles = ("accuracy", "known refused", "unknown refused")
        for title, estimated, actual in zip(titles, np.mean(estimates, axis=0), measured, strict=True):
            click.echo(f"  {title}: estimated {estimated:.1f}, measured {actual:.1f}")
        error = 100 * calibration_error(scores[known], hits[known])
        click.echo(f"  mean best score {100 * scores[known].mean():.1f}, calibration error {error:.1f}")
        click.echo(f"  {known.sum()} clips of known words, {(~known).sum()} of unknown")


def _question() -> Corpus:
    """A synthetic clip of three seconds."""
    clip = generate(1, 1, seed=1)
    frames = np.linspace(0, len(clip.xy) - 1, FRAMES).astype(int)
    return Corpus(clip.xy[frames], np.array([0, FRAMES]), clip.label, clip.signer, clip.clip_id, clip.aspect, clip.fps)


def _timed(answer: Callable[[], object]) -> str:
    """CPU time of the whole process, after one answer to warm it."""
    answer()
    stamps = [time.process_time()]
    for _ in range(REPEATS):
        answer()
        stamps.append(time.process_time())
    median, high = np.percentile(1000 * np.diff(stamps), [50, 95])
    return f"median {median:.1f} ms, 95th percentile {high:.1f} ms"


if __name__ == "__main__":
    benchmark()
