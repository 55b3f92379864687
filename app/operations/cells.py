"""Behind a report's numbers: each cell with its clips, its predictions and what made it."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from pydantic import BaseModel
from sqlalchemy import select

from signlab.app.errors import NotFoundError
from signlab.app.operations import reports
from signlab.app.store import Store, cells, corpora, kinds
from signlab.app.store.tables import Cell, Job
from signlab.models.corpus.tables import as_csv, spreadsheet_text
from signlab.models.fewshot.episodes import Episode
from signlab.models.transfer.jobs.adaptation import Embedded
from signlab.models.transfer.planning.imported import COLUMNS, LIST_SEPARATOR
from signlab.models.transfer.planning.plan import EpisodePlan, Floor, Plan, Series
from signlab.models.transfer.report.records import CellRecord, WordAccuracy
from signlab.models.transfer.report.words import word_accuracies, word_hits


class TracedCell(CellRecord):
    floor: Floor | None
    floor_of: list[str]  # the arms that it stands beside, if it is a floor's
    synthetic: bool  # its donor or its target is
    synthetic_donor: bool
    synthetic_target: bool
    look: int  # at its arm's comparison with the baseline
    donor: str | None
    episode: str
    donor_version: str | None  # the hash of the donor corpus
    target_version: str | None


class Prediction(BaseModel):
    clip: str
    word: str
    predicted: str | None  # none for a support clip


class CellDetail(TracedCell):
    job: str | None
    environment: dict[str, Any] | None  # library versions, device and threads
    donor_environment: dict[str, Any] | None
    support: list[Prediction]
    test: list[Prediction]


class Confusion(BaseModel):
    word: str
    predicted: str
    count: int
    share: float  # percent of all predictions for the word
    clips: list[str]  # most often mistaken first


class MapPoint(BaseModel):
    clip: str
    word: str
    dominance: str
    x: float
    y: float


def list_cells(store: Store, study: str, **wanted: Any) -> list[TracedCell]:
    """Every cell, floors and audit included, whose fields have the wanted values (None is any)."""
    results = reports.results(store, study)
    plan, wanted = results.plan, {name: value for name, value in wanted.items() if value is not None}
    targets, looks = {use.name: use for use in plan.targets}, {arm: results.look(arm) for arm in plan.arms[1:]}
    floors = {arm: {series.id for series in plan.floors(arm)} for arm in plan.arms}
    synthetic = plan.synthetic_arms
    versions = {arm: " + ".join(use.versions) for arm in plan.arms if (use := plan.donor_of(arm))}
    return [
        TracedCell(
            **dict(cell),
            floor=series.floor,
            floor_of=[arm for arm in floors if series.id in floors[arm]] if series.floor else [],
            synthetic_donor=(made_up := not series.floor and series.arm in synthetic),
            synthetic_target=targets[cell.target].synthetic,
            synthetic=made_up or targets[cell.target].synthetic,
            look=looks.get(cell.arm, 1),
            donor=series.donor,
            episode=cell.id.partition("-")[2],
            donor_version=None if series.floor else versions.get(series.arm),
            target_version=targets[cell.target].version,
        )
        for series, cell in results.cells()
        if all(getattr(cell, name) == value for name, value in wanted.items())
    ]


def get_cell(store: Store, study: str, cell: str) -> CellDetail:
    if not (found := list_cells(store, study, id=cell)):
        raise NotFoundError(f"This study has no cell '{cell}'.")
    traced, support, test = found[0], list[Prediction](), list[Prediction]()
    with store.read() as db:
        row = db.get_one(Cell, tuple(cell.split("-")))
        results = {j.id: kinds.result_of(j) for j in db.scalars(select(Job).where(Job.id.in_([row.job, traced.donor])))}
        episodes = cells.load_episodes(db, [row.episode])
    if row.predictions and traced.target_version:
        ids = corpora.open_version(store, traced.target_version).corpus.clip_id
        episode, predictions = episodes[row.episode], cells.unpacked(row.predictions)
        for word, clips in zip(episode.words, ids[episode.support].tolist(), strict=True):
            support += [Prediction(clip=clip, word=word, predicted=None) for clip in clips]
        for clip, truth, guess in zip(ids[episode.test].tolist(), episode.truth, predictions, strict=True):
            test.append(Prediction(clip=clip, word=episode.words[truth], predicted=episode.words[guess]))
    made, trained = (
        result.environment if (result := results.get(str(job))) else None for job in (row.job, traced.donor)
    )
    return CellDetail(
        **dict(traced), job=row.job, environment=made, donor_environment=trained, support=support, test=test
    )


def words(store: Store, study: str, **wanted: Any) -> list[WordAccuracy]:
    """Accuracy by word, of the full-size donors on all clips. `wanted` may name an arm, method, target or shots."""
    plan = reports.plan_of(store, study)

    def chosen(row: Series | EpisodePlan) -> bool:
        return all(value is None or getattr(row, name, value) == value for name, value in wanted.items())

    series = [one for one in plan.series if not one.floor and one.size == 1 and chosen(one)]
    episodes = [episode for episode in plan.episodes if episode.subset == "all" and chosen(episode)]
    return word_accuracies(
        ((one.arm, one.method, planned.target, planned.shots), word_hits(episode, stored[cell]))
        for planned, _, episode, stored in _predictions(store, plan, series, episodes)
        for one in series
        if (cell := f"{one.id}-{planned.id}") in stored
    )


def words_csv(store: Store, study: str) -> str:
    return _csv([list(WordAccuracy.model_fields), *(list(dict(row).values()) for row in words(store, study))])


def cells_csv(store: Store, study: str) -> str:
    """`signlab study import` reads it back."""
    columns = [*COLUMNS, *(name for name in TracedCell.model_fields if name not in COLUMNS)]
    return _csv([columns, *([getattr(cell, name) for name in columns] for cell in list_cells(store, study))])


def predictions_csv(store: Store, study: str) -> Iterator[str]:
    """A row for each support and test clip of each cell, a cell at a time."""
    plan = reports.plan_of(store, study)

    def parts() -> Iterator[str]:
        yield _csv([["cell", "role", "clip", "word", "predicted"]])
        unique = list({series.id: series for series in plan.series}.values())
        for _, ids, episode, stored in _predictions(store, plan, unique, plan.episodes):
            # All but a row's first and last field is the same for every cell of the episode.
            words, supporting = _fields(episode.words), np.repeat(np.arange(len(episode.words)), episode.shots)
            support = ",support," + _fields(ids[episode.support.ravel()]) + "," + words[supporting] + ",\r\n"
            test, endings = ",test," + _fields(ids[episode.test]) + "," + words[episode.truth] + ",", words + "\r\n"
            for cell, predictions in stored.items():
                yield cell.join(["", *support, *(test + endings[predictions])])

    return parts()


def confusions(
    store: Store, study: str, arm: str, target: str, method: str, shots: int | None = None, limit: int | None = None
) -> list[Confusion]:
    """Over all of the arm's donors and episodes, the commonest first."""
    plan = reports.plan_of(store, study)
    series = [s for s in plan.series if (s.arm, s.method, s.size) == (arm, method, 1)]
    episodes = [e for e in plan.episodes if (e.target, e.subset) == (target, "all") and shots in (None, e.shots)]
    asked: Counter[str] = Counter()
    mistakes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for _, ids, episode, stored in _predictions(store, plan, series, episodes):
        words = np.array(episode.words, object)
        for predictions in stored.values():
            asked.update(dict(zip(episode.words, np.bincount(episode.truth).tolist(), strict=True)))
            wrong = np.flatnonzero(predictions != episode.truth)
            pairs = zip(words[episode.truth[wrong]], words[predictions[wrong]], strict=True)
            for pair, clip in zip(pairs, ids[episode.test[wrong]].tolist(), strict=True):
                mistakes[pair].append(clip)
    return [
        Confusion(
            word=word,
            predicted=predicted,
            count=len(clips),
            share=100 * len(clips) / asked[word],
            clips=[clip for clip, _ in Counter(clips).most_common()],
        )
        for (word, predicted), clips in sorted(mistakes.items(), key=lambda item: (-len(item[1]), item[0]))[:limit]
    ]


def embedding_map(store: Store, study: str, arm: str, target: str) -> list[MapPoint]:
    """Of the arm's first donor. Empty until it has embedded the target."""
    plan = reports.plan_of(store, study)
    jobs = [d.embedding_jobs.get(target) for d in plan.donors if (d.arm, d.seed, d.size) == (arm, 0, 1)]
    with store.read() as db:
        result = db.scalar(select(Job.result).where(Job.id.in_(jobs)))
    if not result or not (drawn := Embedded.model_validate(result).map):
        return []
    source = corpora.open_version(store, next(str(use.version) for use in plan.targets if use.name == target))
    corpus, dominance = source.corpus, source.measures.dominance
    return [
        MapPoint(clip=corpus.clip_id[i], word=corpus.label[i], dominance=dominance[i], x=x, y=y)
        for i, (x, y) in zip(drawn.clips, drawn.places, strict=True)
    ]


def _predictions(
    store: Store, plan: Plan, series: list[Series], wanted: list[EpisodePlan]
) -> Iterator[tuple[EpisodePlan, np.ndarray, Episode, dict[str, np.ndarray]]]:
    """An episode at a time: its plan, its corpus's clip ids, itself, and its predictions by cell."""
    stored = select(Cell.series, Cell.predictions).where(Cell.series.in_([s.id for s in series if not s.joined]))
    for target in (target for target in plan.targets if target.version):
        if own := {episode.id: episode for episode in wanted if episode.target == target.name}:
            ids = corpora.open_version(store, str(target.version)).corpus.clip_id
        for key in sorted(own):
            with store.read() as db:
                episode = cells.load_episodes(db, [key])[key]
                rows = db.execute(stored.where(Cell.episode == key).order_by(Cell.series)).all()
            yield own[key], ids, episode, {f"{one}-{key}": cells.unpacked(packed or b"") for one, packed in rows}


def _fields(texts: Iterable[str]) -> np.ndarray:
    """Each text as it stands in a row of CSV."""
    writer = csv.writer(SimpleNamespace(write=lambda row: row.removesuffix("\r\n")))
    return np.array([writer.writerow([spreadsheet_text(text)]) for text in texts], object)


def _csv(rows: Iterable[Sequence[Any]]) -> str:
    return as_csv([LIST_SEPARATOR.join(cell) if isinstance(cell, list) else cell for cell in row] for row in rows)
