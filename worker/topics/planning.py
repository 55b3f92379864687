"""Lay out a topic study's jobs. Each id is a key of all that decides the job, so equal work is done once."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from signlab.app.store.queue import NewJob
from signlab.models.cache_keys import key_of
from signlab.models.topics.report import Data
from signlab.models.topics.settings import NETWORKS
from signlab.models.topics.spec import TopicSpec
from signlab.worker.topics.locations import Location
from signlab.worker.topics.manifest import SPLITS, Manifest
from signlab.worker.tracking import tracker_version

# Part of every key. Raise it with any change that alters what a job computes.
ALGORITHM = 1
_VIDEOS_A_JOB = 100
_TRANSCRIPTS_A_JOB = 320
_WORK_A_VIDEO = {"smoke": 10**3, "cpu": 10**5, "paper": 10**8, "authors": 10**8}
_TRACKERS = {"video": "mp", "openpose": "op"}


class Planner:
    def __init__(self, spec: TopicSpec, manifest: Manifest, save: Callable[[Any], str]) -> None:
        """`save` stores a JSON document and returns its file's name."""
        self.spec, self.manifest, self.save = spec, manifest, save
        self.jobs: dict[str, NewJob] = {}
        number = {topic: i for i, topic in enumerate(manifest.topics)}
        self.labels = [number[video.topic] for video in manifest.videos]

    def runs(self) -> list[dict[str, Any]]:
        """Add all jobs to `jobs`, and list those that yield a detector."""
        datasets = {features: self._dataset(features) for features in self.spec.features}
        pairs = self.spec.pairs()
        quick_first = sorted(pairs, key=lambda pair: (pair[0] == "best", pair[0] in NETWORKS))
        ids = {(a, f): self._detectors(a, f, datasets[f]) for a, f in quick_first}
        return [{"id": job, "architecture": a, "features": f} for a, f in pairs for job in ids[a, f]]

    def priority(self) -> int:
        """The order of magnitude of the work, on the scale of transfer studies."""
        return len(str(len(self.labels) * _WORK_A_VIDEO[self.spec.preset]))

    def data(self) -> Data:
        splits = [video.split for video in self.manifest.videos]
        labels = {split: [y for y, s in zip(self.labels, splits, strict=True) if s == split] for split in SPLITS}
        return Data(
            topics=self.manifest.topics,
            videos={split: len(labels[split]) for split in SPLITS},
            test_labels=labels["test"],
            commonest=Counter(sorted(labels["train"])).most_common(1)[0][0],
            notes=self.manifest.notes,
            paper_rows={features: self._paper_row(features) for features in self.spec.features},
            constructed=self.spec.constructed,
        )

    def _add(self, kind: str, title: str, params: dict[str, Any], needs: Sequence[str] = (), gpu: bool = False) -> str:
        key = key_of("topics", ALGORITHM, kind, params)
        self.jobs[key] = NewJob(f"topics.{kind}", title, params, key, needs, gpu)
        return key

    def _paper_row(self, features: str) -> str:
        """Plain `cartesian` and `angular` take their row from the tracker behind all of their files."""
        if features not in ("cartesian", "angular"):
            return features
        formats = {location.format for _, location in self._locations(features)}
        return f"{features}-{_TRACKERS.get(formats.pop(), '')}" if len(formats) == 1 else features

    def _locations(self, features: str) -> Iterator[tuple[str, Location]]:
        for video in self.manifest.videos:
            location = video.inputs[features]
            assert isinstance(location, Location)
            yield video.id, location

    def _dataset(self, features: str) -> str:
        videos, kind = self.manifest.videos, self.spec.kind(features)
        index = {
            "topics": self.manifest.topics,
            "ids": [video.id for video in videos],
            "splits": [video.split for video in videos],
            "labels": self.labels,
            "transcripts": [video.inputs[features] for video in videos] if kind == "text" else None,
        }
        recipe: dict[str, Any] = {"kind": kind}
        if kind == "donor":
            recipe |= {"donor": self.spec.donor, "window": self.spec.window, "stride": self.spec.stride}
        parts = [] if kind == "text" else list(self._extractions(features, recipe))
        params = {"index": self.save(index), "recipe": recipe, "parts": parts}
        return self._add("gather", f"Gather the {features} features", params, parts)

    def _extractions(self, features: str, recipe: dict[str, Any]) -> Iterator[str]:
        located = list(self._locations(features))
        for start in range(0, len(located), _VIDEOS_A_JOB):
            part = located[start : start + _VIDEOS_A_JOB]
            videos = [{"id": name, "location": asdict(at), "track": self._track(name, at, recipe)} for name, at in part]
            needs = [*filter(None, (video["track"] for video in videos)), *filter(None, [recipe.get("donor")])]
            title = f"Make {features} features, videos {start + 1} to {start + len(part)}"
            params = {"videos": self.save(videos), "recipe": recipe}
            yield self._add("extract", title, params, list(map(str, needs)), gpu="donor" in recipe)

    def _track(self, name: str, location: Location, recipe: dict[str, Any]) -> str | None:
        if location.format != "video" or recipe["kind"] == "precomputed":
            return None
        whole = Location(location.paths, location.format, location.stamp)
        return self._add("track", f"Track {name}", {"location": asdict(whole), "tracker": tracker_version()})

    def _detectors(self, architecture: str, features: str, dataset: str) -> list[str]:
        title, params = f"{architecture} on {features}", {"architecture": architecture, "dataset": dataset}
        if architecture not in NETWORKS:
            embeddings = list(self._embeddings(dataset)) if (architecture, features) == ("best", "text") else []
            return [self._add("fit", f"Fit {title}", {**params, "embeddings": embeddings}, [dataset, *embeddings])]
        trials: list[dict[str, Any]] = []
        for point, settings in self.spec.candidates(architecture, features):
            values = ", ".join(f"{name} {value:g}" for name, value in point.items())
            own = {**params, "settings": asdict(settings)}
            job = self._add("trial", f"Try {title}{': ' * bool(values)}{values}", own, [dataset], gpu=True)
            trials.append({"job": job, "point": point})
        needs = [trial["job"] for trial in trials]
        return [
            self._add("run", f"Run {seed + 1} of {title}", {**params, "trials": trials, "seed": seed}, needs, gpu=True)
            for seed in range(self.spec.runs)
        ]

    def _embeddings(self, dataset: str) -> Iterator[str]:
        count = len(self.manifest.videos)
        for encoder in self.spec.encoders:
            for start in range(0, count, _TRANSCRIPTS_A_JOB):
                end = min(count, start + _TRANSCRIPTS_A_JOB)
                params = {"dataset": dataset, "encoder": encoder, "start": start, "end": end}
                title = f"Embed transcripts {start + 1} to {end} with {encoder}"
                yield self._add("embed", title, params, [dataset], gpu=True)
