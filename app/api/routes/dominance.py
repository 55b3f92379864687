"""Learned dominance."""

from fastapi import APIRouter

from signlab.app.api.common import Limit, Offset, StoreOf
from signlab.app.operations import dominance, jobs

router = APIRouter(prefix="/corpora/{name}/dominance", tags=["corpora"])


@router.post("", status_code=202)
def read_dominance(
    store: StoreOf, name: str, request: dominance.DominanceRequest | None = None, version: str | None = None
) -> jobs.JobDetail:
    """Learn which hand leads from one corpus, with no handedness labels, and read it in this one."""
    return dominance.start(store, name, request or dominance.DominanceRequest(), version)


@router.get("")
def get_dominance(
    store: StoreOf,
    name: str,
    version: str | None = None,
    job: str | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> dominance.LearnedDominance:
    """Beside the paper's `rule`: each clip judged `alone`, and `pooled` over its word's clips and their signers."""
    return dominance.get_dominance(store, name, version, job, limit, offset)
