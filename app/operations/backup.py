"""A whole store as one zip: its rows as JSON, which fit either database, and its files."""

import base64
import json
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel
from sqlalchemy import JSON, Connection, LargeBinary, MetaData, Table, func, insert, select
from sqlalchemy.orm import Session

from signlab.app.discovery import modules_of
from signlab.app.errors import ConflictError
from signlab.app.store import Store, named_files, schema, uploads
from signlab.app.store.tables import Base
from signlab.models.errors import InputError

FORMAT = 1
_MANIFEST = "signlab-backup.json"
_NOT_COPIED = ("alembic_version", "workers")
_ATTEMPTS = 20


class Contents(BaseModel):
    format: int
    revision: str  # of the schema
    rows: dict[str, int]
    files: int
    missing: list[str] = []  # files that the rows name, and that the store had lost


class _FileCopies:
    """The files of a backup, each copied once."""

    def __init__(self, store: Store, archive: zipfile.ZipFile) -> None:
        self.files, self.archive, self.copied = store.files, archive, set[str]()

    def add(self, keys: Iterable[str]) -> set[str]:
        """Returns those that are not in the storage."""
        return {key for key in keys if key not in self.copied and not self._copy(key)}

    def add_all(self) -> None:
        """Except uploads, whose copy would outlive the day that they were promised."""
        self.add(key for key in sorted(self.files.keys()) if not key.startswith(f"{uploads.FOLDER}/"))

    def _copy(self, key: str) -> bool:
        try:
            with (
                self.files.at(key) as path,
                path.open("rb") as source,
                self.archive.open(zipfile.ZipInfo(f"files/{key}"), "w", force_zip64=True) as copy,
            ):
                shutil.copyfileobj(source, copy)
        except FileNotFoundError:
            return False
        self.copied.add(key)
        return True


def back_up(store: Store, destination: Path) -> Contents:
    """Safe while workers run: the rows are of one moment, and every file that they name is there or is `missing`."""
    partial = destination.with_name(f".{destination.name}.partial")
    try:
        partial.touch(mode=0o600)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            (copies := _FileCopies(store, archive)).add_all()  # the bulk first, so that the moment is short
            with _whole_moment(store, copies) as (connection, missing):
                rows = {table.name: _dump(connection, table, archive) for table in _tables(connection)}
            copies.add_all()
            revision, files = schema.known_revisions()[-1], len(copies.copied)
            contents = Contents(format=FORMAT, revision=revision, rows=rows, files=files, missing=sorted(missing))
            archive.writestr(_MANIFEST, contents.model_dump_json())
        partial.replace(destination)
    finally:
        partial.unlink(missing_ok=True)
    return contents


@contextmanager
def _whole_moment(store: Store, copies: _FileCopies) -> Iterator[tuple[Connection, set[str]]]:
    """A snapshot whose files have been copied, and those that the store has lost.

    A file is written before a row names it, and removed after none does. So one that is not there was replaced just
    now, and a later snapshot no longer names it, unless it is truly lost.
    """
    absent_before = set[str]()
    for _ in range(_ATTEMPTS):
        with store.snapshot() as connection, Session(connection) as db:
            checkpoints, needed = copies.add(named_files.checkpoints(db)), copies.add(named_files.needed(db))
            if checkpoints | needed <= absent_before:
                yield connection, needed
                return
        absent_before = checkpoints | needed
    raise ConflictError("Files were replaced faster than they could be copied, so no backup was written. Try again.")


def restore(store: Store, source: Path) -> Contents:
    """Into an empty store. The rows go in at the backup's schema, which is then migrated, all or nothing."""
    try:
        with zipfile.ZipFile(source) as archive:
            contents = Contents.model_validate_json(archive.read(_MANIFEST))
            if contents.format > FORMAT or contents.revision not in schema.known_revisions():
                raise InputError(f"{source.name} was made by a newer signlab. Upgrade signlab to restore it.")
            with store.read() as db:
                _require_empty(db.connection())
            for name in (name for name in archive.namelist() if name.startswith("files/")):
                _restore_file(store, archive, name)
            with store.write() as db:
                _require_empty(connection := db.connection())
                _reflected(connection).drop_all(connection)
                schema.upgrade(connection, contents.revision)
                for table in _tables(connection):
                    _load(connection, table, archive)
                schema.upgrade(connection)
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise InputError(f"{source.name} is not a whole signlab backup: {error}") from None
    return contents


def _reflected(connection: Connection) -> MetaData:
    """signlab's tables as the database has them, which may be an older schema than the code's."""
    modules_of("signlab.app.store")  # some tables are declared beside their feature
    ours = {*Base.metadata.tables, "alembic_version"}  # the database may hold other programs' tables too
    (metadata := MetaData()).reflect(connection, only=lambda name, _: name in ours)
    for column in (column for table in metadata.tables.values() for column in table.columns):
        if isinstance(column.type, JSON):
            column.type.none_as_null = True
    return metadata


def _tables(connection: Connection) -> list[Table]:
    return [table for table in _reflected(connection).sorted_tables if table.name not in _NOT_COPIED]


def _require_empty(connection: Connection) -> None:
    if any(connection.execute(select(table).limit(1)).first() for table in _tables(connection)):
        raise ConflictError("This store is not empty. Restore into a new SIGNLAB_HOME, or a new database.")


def _rows_at_once(table: Table) -> int:
    return 50 if table.name == "run_chunks" else 2000  # a chunk of points may have a megabyte


def _dump(connection: Connection, table: Table, archive: zipfile.ZipFile) -> int:
    count = 0
    with archive.open(f"rows/{table.name}.jsonl", "w", force_zip64=True) as file:
        for row in connection.execute(select(table).execution_options(yield_per=_rows_at_once(table))).mappings():
            file.write(json.dumps(dict(row), default=lambda data: base64.b64encode(data).decode()).encode() + b"\n")
            count += 1
    return count


def _load(connection: Connection, table: Table, archive: zipfile.ZipFile) -> None:
    binary = [column.name for column in table.columns if isinstance(column.type, LargeBinary)]

    def decoded(line: bytes) -> dict[str, Any]:
        row = json.loads(line)
        return row | {name: base64.b64decode(row[name]) for name in binary if row[name] is not None}

    with archive.open(f"rows/{table.name}.jsonl") as file:
        while rows := list(map(decoded, islice(file, _rows_at_once(table)))):
            connection.execute(insert(table), rows)
    if connection.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, serial.name), func.max(serial))))


def _restore_file(store: Store, archive: zipfile.ZipFile, name: str) -> None:
    if ".." in PurePosixPath(name).parts:
        raise InputError(f"The backup names a file outside the store: {name}")
    with archive.open(name) as source, store.files.received(source) as path:
        store.files.write(name.removeprefix("files/"), path)
