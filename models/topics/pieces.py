"""Transcripts as SentencePiece unigram pieces."""

import io
from collections.abc import Sequence

import numpy as np
import sentencepiece

from signlab.models.errors import InputError


def fit_pieces(transcripts: Sequence[str], vocabulary: int) -> bytes:
    """A model of at most `vocabulary` pieces. Hand it the training transcripts only."""
    # The trainer passes over long lines in silence, so it is given a hundred words at a time.
    lines = (" ".join(words[i : i + 100]) for words in map(str.split, transcripts) for i in range(0, len(words), 100))
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=lines,
            model_writer=model,
            model_type="unigram",
            vocab_size=vocabulary,
            hard_vocab_limit=False,
            max_sentence_length=1 << 20,
            normalization_rule_name="nmt_nfkc_cf",
            num_threads=1,
            minloglevel=2,
        )
    except RuntimeError as error:
        raise InputError(f"No vocabulary of {vocabulary} pieces fits these transcripts: {error}") from error
    return model.getvalue()


class Pieces:
    """A vocabulary from `fit_pieces`."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    def __len__(self) -> int:
        return self._processor.get_piece_size()

    def encode(self, transcript: str) -> np.ndarray:
        """(pieces,) ids. A transcript that has none gets the unknown piece."""
        return np.array(self._processor.encode(transcript) or [self._processor.unk_id()], np.int64)

    def spell(self, transcript: str) -> list[str]:
        """The text of each piece, with its leading space."""
        return [piece.replace("▁", " ") for piece in self._processor.encode(transcript, out_type=str)] or [""]
