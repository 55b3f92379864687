"""Runs as arms of a study."""

from fastapi import APIRouter

from signlab.app.api.common import StoreOf
from signlab.app.operations import run_arms
from signlab.app.operations.run_arms import JoinedArmRecord, JoinRequest

router = APIRouter(prefix="/studies/{id}/joined", tags=["runs"])


@router.get("")
def list_joined_arms(store: StoreOf, id: str) -> list[JoinedArmRecord]:
    return run_arms.list_joined(store, id)


@router.post("")
def join_runs(store: StoreOf, id: str, request: JoinRequest) -> list[JoinedArmRecord]:
    """Add the cells that these runs logged as an arm, if they are of the study's own episodes."""
    return run_arms.join(store, id, request)


@router.delete("")
def remove_joined_arm(store: StoreOf, id: str, arm: str) -> list[JoinedArmRecord]:
    return run_arms.remove(store, id, arm)
