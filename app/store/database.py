"""Transactions that behave alike on SQLite and Postgres, and migration at start."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Double, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session
from sqlalchemy.sql.functions import FunctionElement

from signlab.app.store.schema import is_current, upgrade
from signlab.app.viewer import require_owner
from signlab.models.errors import InputError

_WRITE_LOCK = 0x7369676E  # any number that no other program uses for an advisory lock in our database


class now(FunctionElement[float]):
    """Seconds since 1970 by the database's clock, the one clock that all machines share."""

    type = Double()
    inherit_cache = True


@compiles(now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "CAST(extract(epoch FROM clock_timestamp()) AS double precision)"


class Database:
    def __init__(self, url: str) -> None:
        try:
            self._connect(make_url(url))
        except (ArgumentError, DatabaseError) as error:
            raise InputError(f"The database cannot be opened: {getattr(error, 'orig', error)}") from None

    def _connect(self, address: URL) -> None:
        self._sqlite = address.get_backend_name() == "sqlite"
        if self._sqlite:
            self.engine = create_engine(address, connect_args={"timeout": 60}, max_overflow=-1)
            event.listen(self.engine, "connect", _set_up_sqlite)
        else:
            # A process that is paused inside a transaction must not hold the write lock for ever.
            options = {"options": "-c idle_in_transaction_session_timeout=30s", "connect_timeout": 10}
            address = address.set(drivername="postgresql+psycopg")
            self.engine = create_engine(address, connect_args=options, pool_pre_ping=True, max_overflow=35)
        with self.read() as db:
            current = is_current(db.connection())
        if not current:
            with self.write() as db:
                upgrade(db.connection())

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session that never waits for a writer. Its rows stay readable after it ends."""
        with Session(self.engine, expire_on_commit=False) as db:
            yield db

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Reads that all see one moment, while writers go on."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN" if self._sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            if not self._sqlite:  # it holds no lock, and may rest while files are copied
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed on success. Writers take turns, so what it reads stays true until it ends.

        Keep it short: compute and write files first.
        """
        require_owner()
        with Session(self.engine, expire_on_commit=False) as db, db.begin():
            lock = "BEGIN IMMEDIATE" if self._sqlite else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
            db.connection().exec_driver_sql(lock)
            yield db


def _set_up_sqlite(connection: Any, _: Any) -> None:
    connection.isolation_level = None  # we begin transactions ourselves
    for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
