"""Donors that were named, imported or trained by themselves. They stay until they are deleted."""

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, Session, mapped_column

from signlab.app.store.tables import Base
from signlab.models.transfer.donor_origin import Origin


class KeptDonor(Base):
    __tablename__ = "donors"
    id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str]
    origin: Mapped[dict[str, Any]]  # an `Origin`


def keep(db: Session, donor: str, name: str, origin: Origin) -> None:
    db.merge(KeptDonor(id=donor, name=name, origin=origin.model_dump(mode="json", include=set(Origin.model_fields))))
