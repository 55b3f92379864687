"""One donor on one target by one method. Each cell is saved as it ends, and none is computed twice."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from signlab.app.store import Store, cells
from signlab.app.store.corpora import open_version
from signlab.app.store.tables import Cell
from signlab.models.arms import Arm
from signlab.models.clips import Clips
from signlab.models.donor import Donor
from signlab.models.fewshot.adaptation import by_finetuning, by_matching, by_prototypes, describer, raw_landmarks
from signlab.models.fewshot.episodes import Episode
from signlab.models.fewshot.scoring import tallies
from signlab.models.recipes import Recipe, View
from signlab.worker.job import RunningJob
from signlab.worker.jobs.donor import load_donor, setting


def embed(job: RunningJob) -> dict[str, Any]:
    from signlab.models.fewshot.mechanism import dominance_readability, embedding_map  # scikit-learn is slow to load

    source, embeddings = (
        open_version(job.store, job.params["corpus"]),
        load_donor(job, job.params["donor"]).embed(_clips(job)),
    )
    result: dict[str, Any] = {
        "embeddings": job.store.files.put_array(embeddings),
        "readability": dominance_readability(embeddings, source.measures.dominance, source.corpus.label),
    }
    if job.params["map"]:
        clips, places = embedding_map(embeddings)
        result["map"] = {"clips": clips.tolist(), "places": places.astype(float).round(2).tolist()}
    return result


def prototype(job: RunningJob) -> dict[str, Any]:
    if match := setting(job, "arm", Arm).match:
        describe = describer(load_donor(job, job.params["donor"]), _clips(job), match)
        return _fill(job, lambda episode: by_matching(describe, episode, match))
    embeddings = job.store.files.array(job.result_of(job.params["embedding"])["embeddings"])
    return _fill(job, lambda episode: by_prototypes(embeddings, episode))


def finetune(job: RunningJob) -> dict[str, Any]:
    donor, clips = load_donor(job, job.params["donor"]), _clips(job)
    recipe = replace(setting(job, "recipe", Recipe), frames=donor.recipe.frames)  # an imported donor brings its own
    donor = replace(donor, arm=setting(job, "arm", Arm))
    return _fill(job, lambda episode: by_finetuning(donor, clips, episode, recipe))


def scratch(job: RunningJob) -> dict[str, Any]:
    arm, recipe, view, clips = (
        setting(job, "arm", Arm),
        setting(job, "recipe", Recipe),
        setting(job, "view", View),
        _clips(job),
    )
    return _fill(
        job, lambda e: by_finetuning(Donor.untrained(arm, recipe, view, e.words, e.eval_seed), clips, e, recipe)
    )


def landmarks(job: RunningJob) -> dict[str, Any]:
    coordinates = raw_landmarks(_clips(job), job.params["frames"])
    return _fill(job, lambda episode: by_prototypes(coordinates, episode))


def _clips(job: RunningJob) -> Clips:
    return _prepared(job.store, job.params["corpus"], setting(job, "view", View), setting(job, "arm", Arm))


@lru_cache(maxsize=4)
def _prepared(store: Store, version: str, view: View, arm: Arm) -> Clips:
    return Clips.prepare(open_version(store, version).corpus, view, arm)


def _fill(job: RunningJob, predict: Callable[[Episode], np.ndarray]) -> dict[str, Any]:
    series, source = job.params["series"], open_version(job.store, job.params["corpus"])
    with job.store.read() as db:
        episodes, finished = cells.load_episodes(db, job.params["episodes"]), cells.finished_episodes(db, series)
    groups, dominance = (
        source.corpus.columns.get(job.params["split_by"], source.corpus.signer),
        source.measures.dominance,
    )
    waiting = sorted(episodes.keys() - finished, key=lambda key: (episodes[key].eval_seed, episodes[key].shots))
    total = sum(episode.support.size for episode in episodes.values())
    left = sum(episodes[key].support.size for key in waiting)
    for key in waiting:
        episode = episodes[key]
        predictions = predict(episode)
        cell = Cell(
            series=series,
            episode=key,
            accuracy=100 * float(np.mean(predictions == episode.truth)),
            job=job.id,
            predictions=cells.packed(predictions),
            tallies=tallies(episode, predictions, groups, dominance),
        )
        with job.write() as db:
            db.merge(cell)  # another study's job may have reached the same cell first
        left -= episode.support.size
        job.advance(1 - left / total)
    return {"cells": len(episodes)}
