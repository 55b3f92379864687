"""Recognisers."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "recognisers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("donor", sa.Text(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("examples", sa.Text(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("updated", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["donor"], ["jobs.id"], name=op.f("fk_recognisers_donor")),
        sa.ForeignKeyConstraint(["examples"], ["corpus_versions.id"], name=op.f("fk_recognisers_examples")),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_recognisers")),
    )
