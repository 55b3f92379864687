"""Transcripts as vectors, from a pretrained sentence encoder. Only the architecture `best` comes here."""

import hashlib
import json
import math
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from signlab.models.errors import InputError
from signlab.models.topics import flops
from signlab.models.topics.encoders import EncoderVersion, Precision, folder_revision, silence_hub

PASSAGE = 126  # tokens; with its two markers, the length that sentence encoders are trained on
PASSAGES_AT_ONCE = 32


def fastest_precision(device: str) -> Precision:
    """bfloat16 on a CPU that has instructions for it, and otherwise float32."""
    return "bfloat16" if device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16") else "float32"


class SentenceEncoder:
    """A model on huggingface.co, or in a folder, that is loaded when a transcript is not in the cache."""

    def __init__(self, version: EncoderVersion, cache: Path | None = None, device: str = "cpu") -> None:
        self.version, self.cache, self.device = version, cache, device
        self.known: dict[str, np.ndarray] = {}  # transcripts that were embedded elsewhere

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        name, revision = self.version.name, self.version.revision
        if revision and Path(name).is_dir() and folder_revision(Path(name)) != revision:
            raise InputError(f"The files of the encoder '{name}' have changed. Put them back, or run a new study.")
        silence_hub()
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        source: dict[str, Any] = {"revision": revision or "main", "trust_remote_code": False}
        dtype = self.version.precision or fastest_precision(self.device)
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
            model = transformers.AutoModel.from_pretrained(name, use_safetensors=True, dtype=dtype, **source)
        except (OSError, ValueError) as error:
            raise InputError(
                f"The encoder '{name}' could not be loaded: {str(error).splitlines()[0]} "
                "Check the connection to huggingface.co, or name a folder with safetensors weights in `encoders`."
            ) from error
        return tokenizer, model.eval().to(self.device)

    def passages(self, transcript: str) -> list[torch.Tensor]:
        """The transcript's token ids, cut into passages of equal length so that none of it is dropped."""
        tokenizer = self._loaded[0]
        opening = tokenizer(self.version.prefix)["input_ids"]
        ids = np.array(tokenizer(transcript, add_special_tokens=False)["input_ids"], np.int64)
        parts = np.array_split(ids, max(1, math.ceil(len(ids) / PASSAGE)))
        return [torch.tensor([*opening[:-1], *part, opening[-1]]) for part in parts]

    def embed(self, transcript: str) -> np.ndarray:
        """(passages, width), each of unit length. Transcripts are encoded alone, so none depends on another."""
        if transcript in self.known:
            return self.known[transcript]
        if self.cache is None or self.version.revision is None:
            return self._encode(transcript)
        decisive = [self.version.revision, self.version.prefix, self.version.precision, PASSAGE, transcript]
        key = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()
        path = self.cache / key[:2] / f"{key}.npy"
        if not path.exists():
            vectors = self._encode(transcript)
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                np.save(file, vectors)
            Path(file.name).replace(path)
        return np.load(path)

    def parameters(self) -> int:
        """The number of the model's parameters."""
        return flops.parameters(self._loaded[1])

    def flops(self, transcript: str) -> int:
        """The operations that embedding this transcript takes."""
        return flops.counted(lambda: self._encode(transcript))

    @torch.no_grad()
    def _encode(self, transcript: str) -> np.ndarray:
        passages, vectors = self.passages(transcript), []
        for start in range(0, len(passages), PASSAGES_AT_ONCE):
            ids, mask = self._padded(passages[start : start + PASSAGES_AT_ONCE])
            states = self._loaded[1](input_ids=ids, attention_mask=mask).last_hidden_state.float()
            vectors.append(torch.nn.functional.normalize((states * mask[..., None]).sum(1), dim=1))
        return torch.cat(vectors).cpu().numpy()

    def _padded(self, passages: list[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        pad = torch.nn.utils.rnn.pad_sequence
        ids = pad(passages, batch_first=True, padding_value=self._loaded[0].pad_token_id)
        mask = pad([torch.ones_like(passage) for passage in passages], batch_first=True)
        return ids.to(self.device), mask.to(self.device)
