"""Training, importing and probing donors. A donor's id is that of the job which made it."""

import time
from typing import Any

import numpy as np
import torch

from signlab.app.store.corpora import open_version
from signlab.models.clips import Clips
from signlab.models.corpus.pooling import pooled
from signlab.models.donor import Donor, finish_donor, read_tensors, start_donor
from signlab.models.fewshot.occlusion import by_dominance, logit_falls
from signlab.models.transfer.jobs.donor import (
    ImportOfficial,
    Occluded,
    OccludedGroup,
    OccludeDonor,
    SavedDonor,
    TrainDonor,
)
from signlab.worker.job import RunningJob

_CURVE_POINTS = 10  # held-out clips are scored about this often; nothing is chosen by it
_OCCLUDED_CLIPS = 1000


def load_donor(job: RunningJob, donor: str) -> Donor:
    return Donor.load(job.store.files.local(job.result(donor, SavedDonor).weights))


def train(job: RunningJob[TrainDonor]) -> SavedDonor:
    params, files, recipe = job.params, job.store.files, job.params.recipe
    sources = [open_version(job.store, version) for version in params.corpora]
    corpus = pooled([source.corpus for source in sources])
    chosen, held_out = files.array(params.train), files.array(params.held_out)
    donor, training = start_donor(corpus, chosen, params.arm, recipe, params.view, params.seed, params.phonology)
    mirrored = int(training.clips.mirrored[chosen].sum())
    job.log(f"{len(chosen)} clips of {len(donor.words)} words, {mirrored} mirrored; {len(held_out)} held out.")
    if job.checkpoint:
        training.resume(read_tensors(files.local(job.checkpoint)))
        job.log(f"Resumed after epoch {training.done}.")
    started = time.process_time()
    for epoch in training.epochs():
        metrics = {"loss": epoch.loss, "accuracy": epoch.accuracy}
        if (recipe.epochs - epoch.number) % max(1, recipe.epochs // _CURVE_POINTS) == 0:
            metrics["held_out_accuracy"] = donor.accuracy(training.clips, held_out, corpus.label)
        with files.scratch(".checkpoint") as path:
            torch.save(training.state() | {"job": job.id, "attempt": job.lease.attempt}, path)
            job.advance(epoch.number / recipe.epochs, epoch.number, metrics, files.put(path))
    job.log(f"Trained in {time.process_time() - started:.0f} CPU seconds.")
    donor = finish_donor(donor, training, sources, held_out)
    return _saved(job, donor, in_language=donor.in_language, held_out_clips=len(held_out), mirrored_clips=mirrored)


def official(job: RunningJob[ImportOfficial]) -> SavedDonor:
    return _saved(job, Donor.from_official(job.store.files.local(job.params.file)))


def occlude(job: RunningJob[OccludeDonor]) -> Occluded:
    donor, sources = load_donor(job, job.params.donor), [open_version(job.store, v) for v in job.params.corpora]
    chosen = np.random.default_rng(0).permutation(job.store.files.array(job.params.held_out))[:_OCCLUDED_CLIPS]
    corpus = pooled([source.corpus for source in sources]).take(chosen)
    falls = logit_falls(donor, Clips.prepare(corpus, donor.view, donor.arm), np.arange(len(corpus)), corpus.label)
    dominance = np.concatenate([source.measures.dominance for source in sources])[chosen]
    groups = {
        side: OccludedGroup.model_validate({**group, "total": int((dominance == side).sum())})
        for side, group in by_dominance(falls, dominance).items()
    }
    return Occluded(groups=groups)


def _saved(job: RunningJob, donor: Donor, **figures: Any) -> SavedDonor:
    with job.store.files.scratch(".safetensors") as path:
        donor.save(path)
        weights = job.store.files.put(path)
    return SavedDonor(weights=weights, channels=donor.view.channels, words=len(donor.words), **figures)
