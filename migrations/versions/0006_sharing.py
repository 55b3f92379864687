"""Ask-only links, and kept videos."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    with op.batch_alter_table("tokens") as tokens:  # SQLite cannot add a constraint to a table
        tokens.add_column(sa.Column("recogniser", sa.Text(), nullable=True))
        tokens.create_foreign_key("fk_tokens_recogniser", "recognisers", ["recogniser"], ["name"], ondelete="CASCADE")
    op.create_table(
        "videos",
        sa.Column("corpus", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["corpus"], ["corpora.name"], name="fk_videos_corpus", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("corpus", "content", name="pk_videos"),
    )
