"""Building, changing and asking recognisers. PyTorch is imported where it is used, since an answer needs none."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from signlab.app.store import Store, corpora, recognisers, uploads
from signlab.app.store.recognisers import StoredRecogniser
from signlab.app.store.tables import Job
from signlab.models.audit.usable import merged_names, usable_clips
from signlab.models.corpus import Corpus
from signlab.models.corpus.imports import Remark
from signlab.models.corpus.pooling import concatenate
from signlab.models.errors import InputError
from signlab.models.measures import measure
from signlab.models.npz import write_npz
from signlab.models.recogniser.examples import spread, usual_shots, without
from signlab.models.recogniser.jobs import (
    AddClips,
    Added,
    BuildRecogniser,
    ExportedEncoder,
    ExportEncoder,
    Predict,
    Predicted,
    Published,
    RemoveClips,
)
from signlab.models.recogniser.runtime import Recogniser, check_depth
from signlab.worker.importing.origin import discard_upload
from signlab.worker.job import RunningJob
from signlab.worker.readers.plan import summarise
from signlab.worker.readers.planning import free_ids
from signlab.worker.recogniser_clips import read_clips

# From the recogniser as it is, to the next one (whose `details` lack what building finds out) and its examples
Change = Callable[[StoredRecogniser | None], tuple[StoredRecogniser, Corpus]]


def export(job: RunningJob[ExportEncoder]) -> ExportedEncoder:
    from signlab.models.recogniser import encoder
    from signlab.worker.jobs.donor import load_donor

    donor = load_donor(job, job.params.donor)
    model = encoder.export(donor, encoder.adapted_arm(donor, job.params.mirroring))
    return ExportedEncoder(encoder=job.store.files.put_bytes(model, ".onnx"))


def build(job: RunningJob[BuildRecogniser]) -> Published:
    params, source = job.params, corpora.open_version(job.store, job.params.version)
    wanted = np.isin(source.corpus.label, params.words or source.corpus.label)
    usable = usable_clips(source.corpus, source.measures, wanted)
    corpus, fit, notes = replace(source.corpus, signer=usable.signer), usable.clips, usable.notes
    shots = params.shots or usual_shots(len(np.unique(corpus.label[fit])))
    examples = corpus.take(spread(corpus, fit, shots))
    if len(examples) < fit.sum():
        notes.append(f"It was built from at most {shots} clips a word: {len(examples):,} of {fit.sum():,}.")
    with job.store.read() as db:
        details = {"donor_title": db.get_one(Job, params.donor).title, "notes": notes, "added": []}
    details |= {"corpus": params.corpus, "mirroring": params.mirroring}

    def change(old: StoredRecogniser | None) -> tuple[StoredRecogniser, Corpus]:
        recognisers.refuse_to_lose_clips(old, params.replace)
        encoder = job.result(params.export, ExportedEncoder).encoder
        return StoredRecogniser(donor=params.donor, encoder=encoder, details=details), examples

    return _publish(job, change)


def add(job: RunningJob[AddClips]) -> Added:
    given = read_clips(job, labelled=True)
    outcome: dict[str, Any] = {}

    def change(old: StoredRecogniser | None) -> tuple[StoredRecogniser, Corpus]:
        row, had = _opened(job, old)
        check_depth(given.corpus, row.details["channels"])
        examples = _joined(job.store, had, given.corpus)
        measures, is_old = measure(examples), np.arange(len(examples)) < len(had)
        is_new = ~np.isin(measures.fingerprint, measures.fingerprint[is_old])
        kept = is_old | usable_clips(examples, measures, is_new).clips
        examples = replace(examples, signer=merged_names(examples.signer, measures.fingerprint, kept))
        reason = "It shows no hand, or the recogniser has it already."
        unfit = [Remark(file=name, reason=reason) for name in given.corpus.clip_id[~kept[len(had) :]]]
        if not (new := examples.clip_id[len(had) :][kept[len(had) :]].tolist()):
            raise InputError(f"No clip could be added. {summarise(given.skipped + unfit)}")
        outcome.update(clips=new, skipped=given.skipped + unfit)
        row.details = row.details | {"added": row.details["added"] + new}
        return row, examples.take(np.flatnonzero(kept))

    result = _publish(job, change)
    discard_upload(job)
    return Added(**dict(result), **outcome)


def remove(job: RunningJob[RemoveClips]) -> Published:
    def change(old: StoredRecogniser | None) -> tuple[StoredRecogniser, Corpus]:
        row, had = _opened(job, old)
        left = had.take(without(had, job.params.words, job.params.clips))
        row.details = row.details | {"added": [clip for clip in row.details["added"] if clip in left.clip_id]}
        return row, left

    return _publish(job, change)


def predict(job: RunningJob[Predict]) -> Predicted:
    try:
        given = read_clips(job, labelled=False)
        with job.store.read() as db:
            row = recognisers.find(db, job.params.name)
        answer = _warm(job.store, row.revision).answer(given.corpus)
    except InputError:
        discard_upload(job)
        raise
    answer.skipped, answer.revision = given.skipped, row.revision
    for prediction in answer.predictions:
        prediction.warnings += given.warnings.get(prediction.clip, [])
    discard_upload(job)
    kept = _keep(job.store, given.corpus) if job.params.keep else None
    return Predicted(**dict(answer) | recognisers.synthetic_marks(job.store, row), kept=kept)


@lru_cache(maxsize=1)
def _warm(store: Store, revision: str) -> Recogniser:
    return Recogniser(recognisers.read_model(store, revision))


def _keep(store: Store, corpus: Corpus) -> str:
    """As an upload, which expires, and which can be added without being tracked again."""
    upload = uploads.begin(store)
    with store.files.scratch(".npz") as path:
        write_npz(corpus, path)
        upload.add("clips.npz", path)
    upload.finish()
    return upload.id


def _opened(job: RunningJob[AddClips | RemoveClips], old: StoredRecogniser | None) -> tuple[StoredRecogniser, Corpus]:
    if old is None:
        raise InputError(f"The recogniser '{job.params.name}' was deleted meanwhile.")
    row = StoredRecogniser(donor=old.donor, encoder=old.encoder, details=old.details)
    return row, corpora.open_version(job.store, old.examples).corpus


def _joined(store: Store, had: Corpus, new: Corpus) -> Corpus:
    """A new clip whose id is taken gets a number."""
    ids = free_ids(new.clip_id.tolist(), had.clip_id.tolist())
    with store.files.scratch() as path:
        joined = concatenate([had, replace(new, clip_id=np.array(ids))], path.parent)
        return joined.take(np.arange(len(joined)))


def _publish(job: RunningJob[BuildRecogniser | AddClips | RemoveClips], change: Change) -> Published:
    name = job.params.name
    while True:
        with job.store.read() as db:
            old = db.get(StoredRecogniser, name)
        row, examples = change(old)
        model, findings = _built(job, row, examples)
        version = corpora.write_version(job.store, examples)
        row.name, row.examples, row.details = name, version.id, row.details | findings
        row.revision = recognisers.put_model(job.store, model)
        with job.write() as db:
            now = db.get(StoredRecogniser, name)
            if unchanged := (now and now.revision) == (old and old.revision):
                db.merge(version)
                db.flush()
                db.merge(row)
        if unchanged:
            if old:
                recognisers.remove_model(job.store, old.revision)
            return Published(recogniser=name, revision=row.revision)
        recognisers.remove_model(job.store, row.revision)  # another change ended meanwhile, and must not be lost


def _built(job: RunningJob, row: StoredRecogniser, examples: Corpus) -> tuple[bytes, dict[str, Any]]:
    from signlab.models.recogniser.build import build
    from signlab.models.recogniser.encoder import adapted_arm
    from signlab.worker.jobs.donor import load_donor

    donor, encoder = load_donor(job, row.donor), job.store.files.local(row.encoder).read_bytes()
    arm = adapted_arm(donor, row.details["mirroring"])
    donor = replace(donor, corpora=donor.corpora or recognisers.training_clips(job.store, row.donor))
    model, assessment = build(donor, arm, encoder, examples, lambda share: job.advance(0.5 + 0.4 * share))
    counts = {"words": len(assessment.vocabulary), "examples": len(examples), "channels": donor.view.channels}
    assessment.remarks += row.details["notes"]
    return model, assessment.model_dump() | counts | {"synthetic": examples.synthetic}
