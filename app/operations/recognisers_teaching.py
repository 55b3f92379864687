"""A recogniser's examples: listing, playing, adding, moving and removing them. Each change is a job."""

from typing import Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from signlab.app.errors import ConflictError, NotFoundError
from signlab.app.operations import jobs
from signlab.app.operations.imports import PreviewRequest, reading
from signlab.app.operations.recognisers import stored
from signlab.app.store import Store, corpora
from signlab.models.audit.playback import Playback, playback
from signlab.models.corpus import Corpus
from signlab.models.errors import choices
from signlab.models.fields import Name, Strict
from signlab.models.recogniser.examples import moved, without
from signlab.models.recogniser.jobs import AddClips, MoveClips, RemoveClips


class Removal(Strict):
    words: list[Name] = []
    clips: list[str] = Field([], description="Examples' ids.")

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.words and not self.clips:
            raise ValueError("Give `words` or `clips`")
        return self


class Move(Strict):
    clips: list[str] = Field(min_length=1, description="Examples' ids.")
    word: Name = Field(description="One of the recogniser's, or a new one.")


class Example(BaseModel):
    clip: str  # its id, which lasts
    word: str
    signer: str
    number: int  # in this revision
    added: bool  # it came after the corpus's
    suggested: str | None  # the other word that it was confidently taken for when it was taught


def start_adding(store: Store, name: str, request: PreviewRequest) -> jobs.JobDetail:
    """The job's result has the ids of the new `clips`, the files that were `skipped`, and any `doubts`."""
    params = AddClips(name=stored(store, name).name, **dict(reading(store, request)))
    return jobs.start(store, params.job(f"Add clips to {name}"))


def start_removing(store: Store, name: str, removal: Removal) -> jobs.JobDetail:
    without(_examples(store, name), removal.words, removal.clips)
    return jobs.start(store, RemoveClips(name=name, **dict(removal)).job(f"Remove clips from {name}"))


def start_moving(store: Store, name: str, move: Move) -> jobs.JobDetail:
    moved(_examples(store, name), move.clips, move.word)
    return jobs.start(store, MoveClips(name=name, **dict(move)).job(f"Move clips of {name}"))


def list_examples(store: Store, name: str, word: str | None = None, search: str = "") -> list[Example]:
    """By word, and then in the order in which they came. `search` is any part of a word, in any case."""
    row = stored(store, name)
    examples = corpora.open_version(store, row.examples).corpus
    words, added, suggested = examples.label.tolist(), set(row.details["added"]), row.details.get("suggested", {})
    if word is not None and word not in words:
        raise NotFoundError(f"The recogniser '{name}' has no word '{word}'. {choices(word, set(words))}")
    return [
        Example(
            clip=(clip := str(examples.clip_id[number])),
            word=words[number],
            signer=examples.signer[number],
            number=number,
            added=clip in added,
            suggested=suggested.get(clip),
        )
        for number in np.argsort(examples.label, kind="stable").tolist()
        if word in (None, words[number]) and search.casefold() in words[number].casefold()
    ]


def play_clip(store: Store, name: str, clip: str) -> Playback:
    """The example with this id."""
    examples = _examples(store, name)
    if not len(found := np.flatnonzero(examples.clip_id == clip)):
        raise NotFoundError(f"The recogniser '{name}' has no example '{clip}'. It may have been removed.")
    return playback(examples, found[0])


def play_example(store: Store, name: str, example: int, revision: str | None = None) -> Playback:
    """An example's number holds for one revision."""
    row = stored(store, name)
    if revision not in (None, row.revision):
        raise ConflictError("The recogniser has changed since this answer. Ask it again.")
    if not 0 <= example < row.details["examples"]:
        raise NotFoundError(f"The examples of '{name}' are numbered 0 to {row.details['examples'] - 1}.")
    return playback(corpora.open_version(store, row.examples).corpus, example)


def _examples(store: Store, name: str) -> Corpus:
    return corpora.open_version(store, stored(store, name).examples).corpus
