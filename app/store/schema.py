"""Which version of the schema a database has, and bringing it up to date."""

from importlib.resources import files

from sqlalchemy import Connection, inspect, text

from signlab.models.errors import InputError


def known_revisions() -> list[str]:
    """Oldest first. A migration's file name starts with its revision, so that Alembic is loaded only when needed."""
    names = (file.name for file in (files("signlab.migrations") / "versions").iterdir())
    return sorted(name.split("_")[0] for name in names if name[0].isdigit())


def is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return False
    found, known = connection.scalar(text("SELECT version_num FROM alembic_version")), known_revisions()
    if found is not None and found not in known:
        raise InputError(
            f"This store has schema {found}, from a newer signlab; this one knows up to {known[-1]}. Upgrade signlab."
        )
    return found == known[-1]


def upgrade(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "signlab:migrations")
    command.upgrade(config, revision)
