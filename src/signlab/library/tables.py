"""Cells and reports as DataFrames."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from types import NoneType
from typing import Any, get_args, get_origin

import pandas as pd
from pydantic import BaseModel

from signlab.models.arms import Arm
from signlab.models.recipes import Recipe
from signlab.models.transfer.planning.imported import LIST_SEPARATOR
from signlab.models.transfer.report.records import Span, WordAccuracy
from signlab.models.transfer.report.words import word_accuracies

_KEYS = ["floor", "arm", "method", "target", "shots", "word"]  # the columns that come first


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


def frame(records: Iterable[BaseModel], kind: type[BaseModel]) -> pd.DataFrame:
    """A row a record, with the same columns whatever is missing. An interval becomes two, such as `new_target.low`."""
    columns: dict[str, Any] = {}
    for name, field in kind.model_fields.items():
        types = get_args(field.annotation) or (field.annotation,)
        if Span in types:
            columns |= {f"{name}.{end}": float for end in Span.model_fields}
        elif get_origin(field.annotation) is not dict:
            columns[name] = float if float in types else "Int64" if {int, NoneType} == set(types) else None
    rows = pd.json_normalize([record.model_dump(mode="json") for record in records])
    order = [name for name in dict.fromkeys([*_KEYS, *columns]) if name in columns]
    return rows.reindex(columns=order).astype({name: dtype for name, dtype in columns.items() if dtype})


def by_word(cells: pd.DataFrame) -> list[WordAccuracy]:
    """The `word_hits` of `evaluate`, added up over donors and evaluation seeds."""
    counted = cells.dropna(subset="word_hits").itertuples() if "word_hits" in cells else ()
    return word_accuracies(((str(c.arm), c.method, str(c.target), c.shots), json.loads(c.word_hits)) for c in counted)
