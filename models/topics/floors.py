"""Two floors that any detector should beat: the commonest topic, and TF-IDF with logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from signlab.models.errors import InputError
from signlab.models.sweeps.trials import Trial, winner
from signlab.models.topics.detector import Arrays, Detector, Sample

INVERSE_PENALTIES = (1, 10, 100)


@dataclass(frozen=True, eq=False)
class Majority(Detector):
    """The floor that always names the commonest training topic."""

    shares: np.ndarray  # (topics,) of the training videos

    @classmethod
    def fit(cls, labels: np.ndarray, topics: int) -> Self:
        """From the topic number of each training video."""
        return cls(np.bincount(labels, minlength=topics) / len(labels))

    def scores(self, sample: Sample) -> np.ndarray:
        """The topics' shares, whatever the sample."""
        return self.shares

    def parameters(self) -> int:
        """Zero: the shares are counted, not learnt."""
        return 0

    def flops(self, sample: Sample) -> int:
        """Zero: it does not read the sample."""
        return 0

    def to_arrays(self) -> Arrays:
        """All that `from_arrays` needs."""
        return {"shares": self.shares}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The detector that `to_arrays` saved."""
        return cls(arrays["shares"])


def fit_words(transcripts: Sequence[str]) -> TfidfVectorizer:
    """TF-IDF weights of the transcripts' words, without English stop words."""
    try:
        return TfidfVectorizer(sublinear_tf=True, stop_words="english").fit(transcripts)
    except ValueError as error:
        raise InputError("The training transcripts hold no words but single letters and stop words.") from error


def words_to_arrays(words: TfidfVectorizer) -> Arrays:
    """A fitted vectoriser's vocabulary and inverse document frequencies."""
    return {"words": np.array("\n".join(words.get_feature_names_out())), "idf": words.idf_}


def words_from_arrays(arrays: Arrays) -> TfidfVectorizer:
    """The vectoriser that `words_to_arrays` saved."""
    words = TfidfVectorizer(sublinear_tf=True, vocabulary=str(arrays["words"]).split("\n"))
    words.idf_ = arrays["idf"]
    return words


@dataclass(frozen=True, eq=False)
class Tfidf(Detector):
    """The floor for transcripts: logistic regression on their TF-IDF."""

    words: TfidfVectorizer
    weights: np.ndarray  # (words, topics)
    bias: np.ndarray  # (topics,)

    @classmethod
    def search(
        cls, transcripts: Sequence[str], labels: np.ndarray, validation: Sequence[str], validation_labels: np.ndarray
    ) -> tuple[Self, list[Trial]]:
        """Fitted on the training transcripts, which must hold every topic; the penalty is chosen on validation."""
        words = fit_words(transcripts)
        x, held_out = words.transform(transcripts), words.transform(validation)
        detectors, trials = [], []
        for c in INVERSE_PENALTIES:
            model = LogisticRegression(C=c, max_iter=2000).fit(x, labels)
            weights, bias = model.coef_.T, model.intercept_
            if len(bias) == 1:  # two topics share one weight vector
                weights, bias = np.hstack([-weights, weights]) / 2, np.hstack([-bias, bias]) / 2
            detectors.append(cls(words, weights, bias))
            trials.append(scored({"C": c}, softmax(held_out @ weights + bias, axis=1), validation_labels))
        return detectors[winner(trials)], trials

    def scores(self, sample: Sample) -> np.ndarray:
        """(topics,) probabilities."""
        return softmax((self.words.transform([sample]) @ self.weights)[0] + self.bias)

    def parameters(self) -> int:
        """The number of weights and biases."""
        return self.weights.size + self.bias.size

    def flops(self, sample: Sample) -> int:
        """A multiplication and an addition for each topic and each known word of the transcript."""
        return 2 * max(self.words.transform([sample]).nnz, 1) * len(self.bias)

    def to_arrays(self) -> Arrays:
        """All that `from_arrays` needs."""
        return {**words_to_arrays(self.words), "weights": self.weights, "bias": self.bias}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The detector that `to_arrays` saved."""
        return cls(words_from_arrays(arrays), arrays["weights"], arrays["bias"])


def scored(settings: dict[str, float], probabilities: np.ndarray, labels: np.ndarray) -> Trial:
    """The trial whose settings gave these (videos, topics) probabilities: its accuracy and cross-entropy."""
    loss = -np.log(np.maximum(probabilities[np.arange(len(labels)), labels], 1e-12)).mean()
    return Trial(settings, 100 * float(np.mean(probabilities.argmax(axis=1) == labels)), float(loss))
