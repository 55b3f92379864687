"""What lies behind a study's numbers."""

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from signlab.app.api.common import Limit, Offset, StoreOf, attachment
from signlab.app.operations import cells, reports
from signlab.models.transfer.planning.plan import ArmPlan
from signlab.models.transfer.report.records import WordAccuracy

router = APIRouter(prefix="/studies/{id}", tags=["cells"])


@router.get("/arms")
def list_arms(store: StoreOf, id: str) -> dict[str, ArmPlan]:
    """Each arm's settings as they were resolved, once any search has ended. `donor` is null where it is the study's."""
    return reports.plan_of(store, id).settled


@router.get("/cells")
def list_cells(
    store: StoreOf,
    id: str,
    arm: str | None = None,
    method: str | None = None,
    target: str | None = None,
    shots: int | None = None,
    limit: Limit = 1000,
    offset: Offset = 0,
) -> list[cells.TracedCell]:
    return cells.list_cells(store, id, arm=arm, method=method, target=target, shots=shots)[offset : offset + limit]


@router.get("/cells/{cell}")
def get_cell(store: StoreOf, id: str, cell: str) -> cells.CellDetail:
    return cells.get_cell(store, id, cell)


@router.get("/cells.csv", response_class=Response)
def cells_csv(store: StoreOf, id: str) -> Response:
    return Response(cells.cells_csv(store, id), media_type="text/csv", headers=attachment("cells.csv"))


@router.get("/predictions.csv", response_class=Response)
def predictions_csv(store: StoreOf, id: str) -> Response:
    return StreamingResponse(
        cells.predictions_csv(store, id), media_type="text/csv", headers=attachment("predictions.csv")
    )


@router.get("/words")
def words(
    store: StoreOf,
    id: str,
    arm: str | None = None,
    method: str | None = None,
    target: str | None = None,
    shots: int | None = None,
) -> list[WordAccuracy]:
    return cells.words(store, id, arm=arm, method=method, target=target, shots=shots)


@router.get("/confusions")
def confusions(
    store: StoreOf, id: str, arm: str, target: str, method: str, shots: int | None = None, limit: Limit = 100
) -> list[cells.Confusion]:
    return cells.confusions(store, id, arm, target, method, shots, limit)


@router.get("/embedding")
def embedding_map(store: StoreOf, id: str, arm: str, target: str) -> list[cells.MapPoint]:
    return cells.embedding_map(store, id, arm, target)
