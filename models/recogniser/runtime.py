"""Answering from an exported recogniser, with ONNX Runtime alone. signlab itself answers this way."""

import json

import numpy as np
import onnxruntime

from signlab.models.corpus import Corpus
from signlab.models.corpus.skeleton import BODY
from signlab.models.errors import InputError
from signlab.models.recogniser.records import Answer, Guess, Prediction

BEST_WORDS = 5


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """An ONNX Runtime session on one CPU thread, with telemetry off."""
    onnxruntime.disable_telemetry_events()  # for a program that had imported it before signlab
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3  # errors only
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def check_depth(corpus: Corpus, channels: int) -> None:
    """Raise InputError if the donor reads depth and the clips have none."""
    if channels == 3 and corpus.z is None:
        raise InputError("This donor reads depth, which these clips lack. Give videos, or use a 2-channel donor.")


def inputs_of(corpus: Corpus, index: int, channels: int) -> dict[str, np.ndarray]:
    """One clip as the ONNX model's `landmarks` and `aspect`."""
    frames = slice(*corpus.offsets[index : index + 2])
    points = np.dstack([corpus.xy[frames], corpus.z[frames]]) if corpus.z is not None else corpus.xy[frames]
    return {"landmarks": points[..., :channels].astype(np.float32), "aspect": np.array(corpus.aspect[index], "f4")}


class Recogniser:
    """A loaded ONNX recogniser."""

    def __init__(self, model: bytes) -> None:
        self._session = open_session(model)
        self._channels = self._session.get_inputs()[0].shape[2]
        stored = {key: json.loads(value) for key, value in self._session.get_modelmeta().custom_metadata_map.items()}
        self.words: list[str] = stored["words"]
        self._example_words = np.array(stored["example_words"])
        self._about = {key: stored[key] for key in ("calibrated", "synthetic", "synthetic_parts") if key in stored}

    def answer(self, corpus: Corpus) -> Answer:
        """A prediction for each clip, in order. The clips' labels and signers are not read."""
        predictions = [self.predict(corpus, index) for index in range(len(corpus))]
        return Answer(predictions=predictions, **self._about)

    def predict(self, corpus: Corpus, index: int) -> Prediction:
        """The five likeliest words for the clip at this index."""
        check_depth(corpus, self._channels)
        inputs, clip = inputs_of(corpus, index, self._channels), str(corpus.clip_id[index])
        scores, known, nearness = self._session.run(["scores", "known", "nearness"], inputs)
        if not np.isfinite(scores).all():
            raise InputError(f"The landmarks of clip {clip} are out of range. Give them as shares of the image.")
        guesses = [
            Guess(
                word=self.words[word],
                score=round(float(scores[word]), 6),
                example=int(np.where(self._example_words == word, nearness, -np.inf).argmax()),
            )
            for word in np.argsort(-scores, kind="stable")[:BEST_WORDS]
        ]
        handless = np.isnan(inputs["landmarks"][:, BODY.stop :, 0]).all()
        return Prediction(
            clip=clip, words=guesses, none_of_these=not known, warnings=["No hand was found."] if handless else []
        )
