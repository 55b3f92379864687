"""Making a recogniser's next revision, and comparing donors for it. PyTorch is imported where it is used."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from signlab.app.store import corpora, recognisers
from signlab.app.store.files import DamagedFileError
from signlab.app.store.recognisers import Ending, StoredRecogniser
from signlab.app.store.tables import Job
from signlab.models.corpus import Corpus
from signlab.models.errors import InputError
from signlab.models.recogniser.comparison import compare, compared_clips
from signlab.models.recogniser.jobs import (
    AddClips,
    BuildRecogniser,
    ExportedEncoder,
    ExportEncoder,
    MoveClips,
    Published,
    RemoveClips,
)
from signlab.models.recogniser.records import Candidate, Comparison, DonorCheck, Excluded, Mirroring, usual_mirroring
from signlab.models.recogniser.trials import Trials, run_trials
from signlab.models.recogniser.verdict import check_donor
from signlab.worker.job import RunningJob

if TYPE_CHECKING:
    from signlab.models.donor import Donor

# From the recogniser as it is, to the next one (whose `details` lack what building finds out) and its examples
Change = Callable[[StoredRecogniser | None], tuple[StoredRecogniser, Corpus]]


def encoder_file(job: RunningJob, donor: str, mirroring: Mirroring) -> str:
    """Today's export of the donor. If an older signlab exported it, the job waits for a new one and starts again."""
    export = ExportEncoder(donor=donor, mirroring=mirroring).job(f"Export donor {donor}")
    return job.wait_for([export], ExportedEncoder)[0].encoder


def publish(
    job: RunningJob[BuildRecogniser | AddClips | RemoveClips | MoveClips],
    ending: Ending,
    change: Change,
    done: float = 0,
) -> Published:
    """Build the changed recogniser and make it the present revision. `done` is the job's progress so far."""
    name = job.params.name
    while True:
        with job.store.read() as db:
            old = db.get(StoredRecogniser, name)
        row, examples = change(old)
        row.encoder = encoder_file(job, row.donor, row.details["mirroring"])
        model, findings = _built(job, row, examples, lambda share: job.advance(done + (1 - done) * 0.95 * share))
        version = corpora.write_version(job.store, examples)
        row.name, row.examples, row.details = name, version.id, row.details | findings
        row.revision = recognisers.put_model(job.store, model)
        dropped = [row.revision]  # if another change ended meanwhile, which must not be lost
        with job.write() as db:
            now = db.get(StoredRecogniser, name)
            if unchanged := (now and now.revision) == (old and old.revision):
                db.merge(version)
                db.flush()
                dropped = recognisers.succeed(db, row, ending)
        for revision in dropped:
            recognisers.remove_model(job.store, revision)
        if unchanged:
            return Published(recogniser=name, revision=row.revision)


def compare_donors(
    job: RunningJob[BuildRecogniser], examples: Corpus, advance: Callable[[float], None]
) -> Comparison | None:
    """None if the home has no donor to compare, or the examples allow no trial."""
    from signlab.models.recogniser.build import matcher_of
    from signlab.models.recogniser.encoder import adapted_arm

    params, chosen = job.params, compared_clips(examples)
    if not (params.starter and params.rivals and len(chosen)):
        return None
    clips, names = examples.take(chosen), {params.starter: "No donor", **params.rivals}
    tried: list[tuple[Candidate, Trials]] = []
    excluded = []
    for number, (key, name) in enumerate(names.items(), 1):
        used, is_starter = key == params.donor, key == params.starter
        try:
            donor, check = _checked(job, key, examples)
            if check.clips or check.signers:
                raise InputError("It was trained on some of these clips or signers.")
            arm = adapted_arm(donor, params.mirroring if used else usual_mirroring(donor.arm))
            trials = run_trials(clips, matcher_of(donor, arm, clips))
        except (InputError, DamagedFileError) as error:
            if is_starter:
                raise
            excluded.append(Excluded(donor=key, name=name, reason=str(error)))
            continue
        if not len(trials.truth):
            return None
        about = {"accuracy": 100 * trials.hits.mean(), "used": used, "checked": not check.unchecked}
        tried.append((Candidate(donor=None if is_starter else key, name=name, **about), trials))
        advance(number / len(names))
    return compare(tried, excluded)


def _checked(job: RunningJob, key: str, examples: Corpus) -> tuple["Donor", DonorCheck]:
    """The donor, and what it has seen of the examples. The starter has seen no real clip."""
    from signlab.worker.jobs.donor import load_donor

    with job.store.read() as db:
        if db.get(Job, key) is None:
            raise InputError("It was deleted meanwhile.")
    donor = load_donor(job, key)
    if recognisers.is_starter(job.store, key):
        return donor, DonorCheck()
    return donor, check_donor(donor.corpora or recognisers.training_clips(job.store, key), examples)


def _built(
    job: RunningJob, row: StoredRecogniser, examples: Corpus, advance: Callable[[float], None]
) -> tuple[bytes, dict[str, Any]]:
    from signlab.models.recogniser.build import build
    from signlab.models.recogniser.encoder import adapted_arm

    (donor, check), encoder = _checked(job, row.donor, examples), job.store.files.local(row.encoder).read_bytes()
    model, assessment = build(donor, adapted_arm(donor, row.details["mirroring"]), encoder, examples, advance, check)
    counts = {"words": len(assessment.vocabulary), "examples": len(examples), "channels": donor.view.channels}
    assessment.remarks += row.details["notes"]
    return model, assessment.model_dump() | counts | {"synthetic": examples.synthetic}
