"""Runs, and tokens that may only log."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("log_only", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "runs",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("id", "project", "name", "notes", "state")),
        *(sa.Column(name, sa.Text(), nullable=True) for name in ("group", "job_type", "error", "token")),
        sa.Column("step", sa.BigInteger(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("created", "updated", "heartbeat")),
        *(
            sa.Column(name, sa.JSON(), nullable=False)
            for name in ("tags", "config", "summary", "step_metrics", "problems", "environment")
        ),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
    )
    op.create_index("ix_runs_project_created", "runs", ["project", "created"])
    op.create_table(
        "run_writers",
        *_of_a_run("run_writers"),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("received", sa.BigInteger(), nullable=False),
        sa.Column("first_step", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=True),
        sa.Column("started", sa.Double(), nullable=False),
        sa.Column("heartbeat", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("run", "id", name="pk_run_writers"),
    )
    op.create_table(
        "run_chunks",
        *_of_a_run("run_chunks"),
        sa.Column("name", sa.Text(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("start", "size", "first_step", "stride")),
        sa.Column("steps", sa.LargeBinary(), nullable=True),
        sa.Column("values", sa.LargeBinary(), nullable=False),
        sa.Column("times", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("run", "name", "start", name="pk_run_chunks"),
    )
    op.create_table(
        "run_files",
        sa.Column("id", sa.Integer(), nullable=False),
        *_of_a_run("run_files"),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_run_files"),
    )
    op.create_index("ix_run_files_run_kind_name", "run_files", ["run", "kind", "name"])


def _of_a_run(table: str) -> tuple[sa.Column[str], sa.ForeignKeyConstraint]:
    key = sa.ForeignKeyConstraint(["run"], ["runs.id"], name=f"fk_{table}_run", ondelete="CASCADE")
    return sa.Column("run", sa.Text(), nullable=False), key
