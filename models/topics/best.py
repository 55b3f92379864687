"""The architecture `best`: kernel ridge classification on a summary of the whole video.

A transcript is summarised by pretrained sentence encoders and by its words; features by their mean and maximum over
time. All its settings are chosen by cross-validation, so it is fitted on the training and validation videos together.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from signlab.models.errors import InputError
from signlab.models.sweeps.trials import Trial
from signlab.models.topics.detector import Arrays, Detector, Sample
from signlab.models.topics.encoders import EncoderVersion
from signlab.models.topics.floors import fit_words, words_from_arrays, words_to_arrays
from signlab.models.topics.folds import Fold
from signlab.models.topics.kernel import KernelRidge
from signlab.models.topics.sentences import SentenceEncoder


def _summary(sample: Sample, encoders: Sequence[SentenceEncoder]) -> list[np.ndarray]:
    if isinstance(sample, str):
        return [encoder.embed(sample).mean(axis=0) for encoder in encoders]
    frames = sample.astype(np.float32)
    return [frames.mean(axis=0), frames.max(axis=0)]


@dataclass(frozen=True, eq=False)
class Best(Detector):
    """A kernel ridge classifier, with the sentence encoders and TF-IDF weights that summarise a transcript for it."""

    classifier: KernelRidge
    encoders: Sequence[SentenceEncoder]
    words: TfidfVectorizer | None

    @classmethod
    def search(
        cls,
        samples: Iterable[Sample],
        labels: np.ndarray,
        topics: int,
        folds: Sequence[Fold],
        encoders: Sequence[SentenceEncoder] = (),
    ) -> tuple[Self, list[Trial]]:
        """The fitted detector, and every trial. The samples are read one at a time. Transcripts need `encoders`."""
        summaries, transcripts = [], []
        for sample in samples:
            summaries.append(_summary(sample, encoders))
            if isinstance(sample, str):
                transcripts.append(sample)
        words = fit_words(transcripts) if transcripts else None
        rows = sparse.csr_array(words.transform(transcripts) if words else (len(labels), 1))
        views = [np.stack(view) for view in zip(*summaries, strict=True)]
        classifier, trials = KernelRidge.search(views, rows, labels, topics, folds)
        return cls(classifier, encoders, words), trials

    def scores(self, sample: Sample) -> np.ndarray:
        """(topics,) probabilities."""
        width = len(self.classifier.centre) // 2
        if not isinstance(sample, str) and sample.shape[1] != width:
            raise InputError(f"The detector takes features {width} wide; these are {sample.shape[1]} wide.")
        row = sparse.csr_array(self.words.transform([sample]) if self.words else (1, 1))
        return self.classifier.scores([view[None] for view in _summary(sample, self.encoders)], row)[0]

    def parameters(self) -> int:
        """The classifier's numbers, and those of the pretrained encoders."""
        return self.classifier.size() + sum(encoder.parameters() for encoder in self.encoders)

    def flops(self, sample: Sample) -> int:
        """The operations of summarising the sample and classifying it."""
        summarising = sum(e.flops(sample) for e in self.encoders) if isinstance(sample, str) else 2 * sample.size
        return summarising + 2 * self.classifier.size()

    def to_arrays(self) -> Arrays:
        """All that `from_arrays` needs. Of the encoders, only their versions."""
        versions = np.array(json.dumps([asdict(encoder.version) for encoder in self.encoders]))
        words = words_to_arrays(self.words) if self.words else {}
        return {**self.classifier.to_arrays(), **words, "versions": versions}

    @classmethod
    def from_arrays(cls, arrays: Arrays, encoder: Callable[[EncoderVersion], SentenceEncoder]) -> Self:
        """The detector that `to_arrays` saved. `encoder` loads a sentence encoder."""
        if "versions" in arrays:
            versions = [EncoderVersion(**version) for version in json.loads(str(arrays["versions"]))]
        else:  # the first format has only names
            versions = list(map(EncoderVersion.named, arrays["encoders"].tolist()))
        words = words_from_arrays(arrays) if "words" in arrays else None
        return cls(KernelRidge.from_arrays(arrays), list(map(encoder, versions)), words)
