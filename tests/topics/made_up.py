"""Synthetic transcripts, tables and an untrained encoder."""

from pathlib import Path

import numpy as np

WORDS = {
    "Cooking": ["flour", "oven", "butter", "whisk", "dough", "simmer"],
    "Football": ["goal", "striker", "penalty", "referee", "tackle", "corner"],
    "Gardens": ["soil", "prune", "seedling", "compost", "trowel", "mulch"],
}
COMMON = ["today", "really", "going", "little", "right", "thing"]


def transcripts(count: int, topics: int = 3, seed: int = 0) -> tuple[list[str], np.ndarray]:
    rng, labels = np.random.default_rng(seed), np.arange(count) % topics
    return [" ".join(rng.choice(2 * list(WORDS.values())[y] + COMMON, rng.integers(12, 30))) for y in labels], labels


def table(train: int = 36, val: int = 9, test: int = 12) -> str:
    splits = ["train"] * train + ["val"] * val + ["test"] * test
    rows = zip(splits, *transcripts(len(splits)), strict=True)
    lines = [f"v{i:03}\t{split}\t{list(WORDS)[y]}\t{text}" for i, (split, text, y) in enumerate(rows)]
    return "\n".join(["video_id\tsplit\ttopic\ttranscript", *lines]) + "\n"


def tiny_encoder(folder: Path, seed: int = 0) -> str:
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *COMMON, *(w for own in WORDS.values() for w in own)]
    BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return str(folder)
