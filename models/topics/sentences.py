"""Transcripts as vectors, from a pretrained sentence encoder. Only the architecture `best` comes here."""

import hashlib
import math
import os
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from signlab.models.errors import InputError
from signlab.models.topics import flops

PASSAGE = 126  # tokens; with its two markers, the length that sentence encoders are trained on
PASSAGES_AT_ONCE = 32


class SentenceEncoder:
    """A model on huggingface.co, or in a folder, that is loaded when a transcript is not in the cache."""

    def __init__(self, name: str, cache: Path | None = None, device: str = "cpu") -> None:
        self.name, self.cache, self.device = name, cache, device
        self.known: dict[str, np.ndarray] = {}  # transcripts that were embedded elsewhere
        self.prefix = "query: " if Path(name).name.startswith(("e5-", "multilingual-e5-")) else ""  # E5 asks for it

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"  # or the hub is asked to convert a pickled model
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        fast = self.device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
        dtype = torch.bfloat16 if fast else torch.float32
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.name, trust_remote_code=False)
            model = transformers.AutoModel.from_pretrained(
                self.name, use_safetensors=True, trust_remote_code=False, dtype=dtype
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"The encoder '{self.name}' could not be loaded: {str(error).splitlines()[0]} "
                "Check the connection to huggingface.co, or name a folder with safetensors weights in `encoders`."
            ) from error
        return tokenizer, model.eval().to(self.device)

    def passages(self, transcript: str) -> list[torch.Tensor]:
        """The transcript's token ids, cut into passages of equal length so that none of it is dropped."""
        tokenizer = self._loaded[0]
        opening = tokenizer(self.prefix)["input_ids"]
        ids = np.array(tokenizer(transcript, add_special_tokens=False)["input_ids"], np.int64)
        parts = np.array_split(ids, max(1, math.ceil(len(ids) / PASSAGE)))
        return [torch.tensor([*opening[:-1], *part, opening[-1]]) for part in parts]

    def embed(self, transcript: str) -> np.ndarray:
        """(passages, width), each of unit length. Transcripts are encoded alone, so none depends on another."""
        if transcript in self.known:
            return self.known[transcript]
        if self.cache is None:
            return self._encode(transcript)
        key = hashlib.sha256(f"{self.name}\0{PASSAGE}\0{transcript}".encode()).hexdigest()
        path = self.cache / key[:2] / f"{key}.npy"
        if not path.exists():
            vectors = self._encode(transcript)
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                np.save(file, vectors)
            Path(file.name).replace(path)
        return np.load(path)

    def parameters(self) -> int:
        return flops.parameters(self._loaded[1])

    def flops(self, transcript: str) -> int:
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
