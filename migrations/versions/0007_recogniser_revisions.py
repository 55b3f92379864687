"""The earlier revisions of a recogniser, to go back to."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "recogniser_revisions",
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("ended_by", sa.Text(), nullable=False),
        sa.Column("updated", sa.Double(), nullable=False),
        sa.Column("donor", sa.Text(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("examples", sa.Text(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["name"], ["recognisers.name"], name="fk_recogniser_revisions_name", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["donor"], ["jobs.id"], name="fk_recogniser_revisions_donor"),
        sa.ForeignKeyConstraint(["examples"], ["corpus_versions.id"], name="fk_recogniser_revisions_examples"),
        sa.PrimaryKeyConstraint("revision", name="pk_recogniser_revisions"),
    )
