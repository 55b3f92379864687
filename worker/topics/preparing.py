"""The jobs that come before training: read the table, track videos, make features, embed transcripts."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from signlab.app.store import queue
from signlab.models.errors import InputError, listing
from signlab.models.topics.spec import TopicSpec
from signlab.worker.job import RunningJob
from signlab.worker.jobs.donor import load_donor
from signlab.worker.topics import storage
from signlab.worker.topics.features import Sliding, features_of, track_to
from signlab.worker.topics.locations import Location, Locator
from signlab.worker.topics.manifest import read_manifest
from signlab.worker.topics.planning import Planner


def plan(job: RunningJob) -> dict[str, Any]:
    """Read the table, and queue the rest of the study."""
    spec, upload, roots = TopicSpec.model_validate(job.params["spec"]), job.params["upload"], job.params["roots"]
    if upload:
        path, folder = job.store.files.local(upload), None
    else:
        path = Path(spec.data)
        folder = path if path.is_dir() else path.parent
    locator = Locator(folder, list(map(Path, roots)))
    manifest = read_manifest(path, spec, locator, "The table" if upload else "")
    planner = Planner(spec, manifest, lambda document: storage.save_json(job, document))
    runs = planner.runs()
    with job.write() as db:
        queue.enqueue(db, planner.jobs.values(), planner.priority(), [job.params["study"]])
    return {"data": asdict(planner.data()), "runs": runs}


def track(job: RunningJob) -> dict[str, Any]:
    with job.store.files.scratch(".npz") as path:
        track_to(path, Location(**job.params["location"]))
        return {"file": job.store.files.put(path)}


def sliding_of(job: RunningJob, recipe: dict[str, Any]) -> Sliding | None:
    return Sliding(load_donor(job, recipe["donor"]), recipe["window"], recipe["stride"]) if "donor" in recipe else None


def extract(job: RunningJob) -> dict[str, Any]:
    videos, recipe = storage.load_json(job, job.params["videos"]), job.params["recipe"]
    sliding, arrays, failures = sliding_of(job, recipe), [], []
    for done, video in enumerate(videos, 1):
        location = Location(**video["location"])
        name = Path(location.paths[0]).name
        if video["track"]:
            skeletons = job.store.files.local(job.result_of(video["track"])["file"])
            location = replace(location, paths=(str(skeletons),), format="corpus")
        try:
            frames = features_of(location, recipe["kind"], sliding)
            arrays.append({"file": job.store.files.put_array(frames), "steps": len(frames), "width": frames.shape[1]})
        except InputError as error:
            failures.append(f"Video '{video['id']}' ({name}): {error}")
            job.log(failures[-1])
        job.advance(done / len(videos))
    if failures:
        raise InputError(failures[0] + f" {len(failures) - 1} more are in the job's log." * (len(failures) > 1))
    return {"arrays": arrays}


def gather(job: RunningJob) -> dict[str, Any]:
    index = storage.load_json(job, job.params["index"])
    if arrays := [array for part in job.params["parts"] for array in job.result_of(part)["arrays"]]:
        usual = Counter(array["width"] for array in arrays).most_common(1)[0][0]
        if odd := [
            f"'{name}' ({a['width']})" for name, a in zip(index["ids"], arrays, strict=True) if a["width"] != usual
        ]:
            raise InputError(f"Most videos' features are {usual} wide, but not those of {listing(odd)}.")
        index["arrays"] = arrays
    return {"index": storage.save_json(job, index), "recipe": job.params["recipe"]}


def embed(job: RunningJob) -> dict[str, Any]:
    transcripts, encoder = storage.load_dataset(job).transcripts or [], storage.encoder(job, job.params["encoder"])
    videos, vectors = range(job.params["start"], job.params["end"]), {}
    for done, video in enumerate(videos, 1):
        vectors[str(video)] = encoder.embed(transcripts[video])
        if done % 10 == 0:
            job.advance(done / len(videos))
    return {"encoder": encoder.name, "file": storage.save_arrays(job, vectors)}
