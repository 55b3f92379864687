"""A user's own table of clips: `path,label,signer`, and optionally more."""

import posixpath
import re

from signlab.models.corpus.imports import ImportOptions, Question
from signlab.models.corpus.tables import Row, column_key
from signlab.models.errors import InputError, listing
from signlab.worker.readers.inventory import Aliases, Inventory, Join, families, split_in
from signlab.worker.readers.plan import Entry, ImportPlan
from signlab.worker.tracking import Segment

_ALIASES = {
    "path": ["file_path", "filepath", "video_path", "video_file", "file", "filename", "file_name", "video", "clip"],
    "label": ["word", "gloss", "sign", "class_name", "class_name_english", "class"],
    "signer": ["signer_id", "participant", "participant_id", "subject", "subject_id", "user", "user_id", "person"],
    "start": ["start_time", "start_s", "start_seconds"],
    "end": ["end_time", "end_s", "end_seconds"],
    "start_frame": ["frame_start"],
    "end_frame": ["frame_end"],
}
_KEPT = ("split", "session", "handedness", "clip_dominance", "tracker")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")


def read_named(inventory: Inventory) -> ImportPlan | None:
    """A table called `manifest` outranks whatever else its folder looks like."""
    names = inventory.named(r"manifest\.[ct]sv")
    if inventory.list_named:
        names = [name for name in names if name == inventory.list_named]
    elif names:
        names = [name for name in names if name.count("/") == names[0].count("/")]
    return _read(inventory, names) if names else None


def read_any(inventory: Inventory) -> ImportPlan | None:
    groups = list(families(inventory.tables(*_columns(inventory.options))))
    if len(groups) > 1:
        answers = [name for group in groups for name in group]
        question = Question(text="Several tables list clips.", option="table", answers=answers)
        return ImportPlan("a manifest", questions=[question])
    return _read(inventory, groups[0]) if groups else None


def check_header(inventory: Inventory, name: str) -> None:
    """Raises the reason why this table is not a manifest."""
    inventory.table(name, *_columns(inventory.options))


def _columns(options: ImportOptions) -> tuple[list[str], Aliases]:
    has_words = options.label or "{label}" in (options.pattern or "")
    label, signer = column_key(options.label_column or ""), column_key(options.signer_column or "")
    required = ["path", label or ("" if has_words else "label"), signer]
    aliases = {name: [other for other in others if other not in (label, signer)] for name, others in _ALIASES.items()}
    return list(filter(None, required)), aliases


def _read(inventory: Inventory, names: list[str]) -> ImportPlan:
    plan = ImportPlan(f"a list of clips ({listing(posixpath.basename(name) for name in names)})")
    join, options = Join(inventory, plan), inventory.options
    label, signer = column_key(options.label_column or "label"), column_key(options.signer_column or "signer")
    for name in names:
        table = inventory.table(name, *_columns(options))
        if not table.rows:
            raise InputError(f"{name} has a header but lists no clips.")
        if others := [c for c in table.columns if c not in {*_ALIASES, *_KEPT, "clip_id", label, signer}]:
            hint = "" if signer in table.columns else " If one holds the signers, pass --signer-column."
            plan.notes.append(f"Columns of {name} that are not read: {listing(others)}.{hint}")
        for row in table.rows:
            try:
                path, segment = row["path"], _segment(row)
            except InputError as error:
                plan.skip(row.get("path") or f"{name}, line {row.line}", str(error))
                continue
            if item := join.find(path, beside=name):
                folder = posixpath.dirname(name) if len(names) == 1 else ""
                clip_id = item.path.removeprefix(f"{folder}/") + (f"@{segment.start:g}" if segment else "")
                columns = {column: row.get(column) for column in _KEPT}
                columns["split"] = row.get("split") or (split_in(name) if len(names) > 1 else "")
                entry = Entry(item, row.get("clip_id") or clip_id, row.get(label), row.get(signer), columns, segment)
                plan.entries.append(entry)
    return join.finish()


def _segment(row: Row) -> Segment | None:
    if row.get("start_frame") or row.get("end_frame"):
        start, end = (row.integer(name) if row.get(name) else None for name in ("start_frame", "end_frame"))
        return Segment(start or 0, end, "frames")
    if row.get("start") or row.get("end"):
        return Segment(_seconds(row, "start") or 0, _seconds(row, "end"))
    return None


def _seconds(row: Row, column: str) -> float | None:
    if clock := _CLOCK.fullmatch(row.get(column)):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    return row.number(column, "s") if row.get(column) else None
