"""Cells and reports as DataFrames."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from signlab.models.arms import Arm
from signlab.models.recipes import Recipe
from signlab.models.transfer.planning.imported import LIST_SEPARATOR
from signlab.models.transfer.report.records import WordAccuracy
from signlab.models.transfer.report.words import word_accuracies

WORD_KEYS = ["arm", "method", "target", "shots", "word"]


def settings_columns(arm: Mapping[str, Any], training: Mapping[str, Any], finetune: Mapping[str, Any]) -> dict:
    """An arm's settings under the keys of a spec, such as `encoder` and `training.rate`. A list becomes text."""
    columns = {key: LIST_SEPARATOR.join(v) if isinstance(v, list | tuple) else v for key, v in arm.items()}
    columns |= {f"training.{key}": value for key, value in training.items()}
    columns |= {f"finetune.{key}": value for key, value in finetune.items() if key not in _NETWORK}
    return {key: str(value) if isinstance(value, str) else value for key, value in columns.items()}


_NETWORK = ("width", "blocks", "frames", "members")  # fine-tuning has the donor's
SETTINGS = [*settings_columns(asdict(Arm()), asdict(Recipe()), asdict(Recipe())), "donor_corpus"]


def with_settings(rows: pd.DataFrame, settings: pd.DataFrame) -> pd.DataFrame:
    """The rows, each followed by the settings of its arm. `settings` has a row an arm."""
    return rows if rows.empty else rows.join(settings.drop(columns=rows.columns, errors="ignore"), on="arm")


def frame(records: Iterable[Mapping[str, Any]], columns: Iterable[str]) -> pd.DataFrame:
    """Records with these columns at least. A nested record becomes columns such as `new_target.low`."""
    rows = pd.json_normalize(list(records), max_level=1)
    nested = {name.partition(".")[0] for name in rows.columns if "." in name}
    wanted = [name for name in dict.fromkeys([*columns, *rows.columns]) if name not in nested]
    rows = rows.reindex(columns=wanted)
    return rows.astype({"shots": "Int64"}) if "shots" in rows else rows


def by_word(cells: pd.DataFrame) -> pd.DataFrame:
    """The `word_hits` of `evaluate`, added up over donors and evaluation seeds."""
    counted = cells.dropna(subset="word_hits") if "word_hits" in cells else cells.assign(word_hits="").iloc[:0]
    rows = counted[[*WORD_KEYS[:-1], "word_hits"]].itertuples(index=False)
    return frame(map(dict, word_accuracies((row[:-1], json.loads(row[-1])) for row in rows)), WordAccuracy.model_fields)
