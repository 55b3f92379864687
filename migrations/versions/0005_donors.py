"""Donors that stay without a study."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "donors",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("origin", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["jobs.id"], name="fk_donors_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_donors"),
    )
