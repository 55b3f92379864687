"""Every kind of job, and its rows as records."""

from typing import Any

from pydantic import ValidationError

from signlab.app.errors import ConflictError
from signlab.app.store.tables import Job
from signlab.models.corpus import jobs as corpus
from signlab.models.handedness import jobs as dominance
from signlab.models.jobs import JobParams, JobResult, references
from signlab.models.recogniser import jobs as recogniser
from signlab.models.topics import jobs as topics
from signlab.models.transfer.jobs import adaptation, donor

KINDS: dict[str, type[JobParams]] = {
    record.kind: record
    for module in (adaptation, corpus, dominance, donor, recogniser, topics)
    for record in vars(module).values()
    if isinstance(record, type) and issubclass(record, JobParams) and hasattr(record, "kind")
}


def params_of(job: Job) -> JobParams:
    try:
        return KINDS[job.kind].model_validate(job.params)
    except (KeyError, ValidationError) as error:
        raise _unreadable(job) from error


def result_of(job: Job) -> JobResult | None:
    try:
        return None if job.result is None else KINDS[job.kind].Result.model_validate(job.result)
    except (KeyError, ValidationError) as error:
        raise _unreadable(job) from error


def is_untyped(kind: str) -> bool:
    return kind.startswith("topics.") and kind not in KINDS


def named_by_params(job: Job) -> set[str]:
    return strings(job.params) if is_untyped(job.kind) else references(params_of(job))


def named_by_result(job: Job) -> set[str]:
    if is_untyped(job.kind):
        return strings(job.result)
    return references(result) if (result := result_of(job)) else set()


def strings(document: Any) -> set[str]:
    """Any of which may name something stored."""
    if isinstance(document, dict | list):
        return set().union(*map(strings, document.values() if isinstance(document, dict) else document))
    return {document} if isinstance(document, str) and len(document) < 100 and document.isprintable() else set()


def _unreadable(job: Job) -> ConflictError:
    return ConflictError(f"This signlab cannot read the job {job.id} ({job.kind}). A newer one stored it: upgrade.")
