"""What to know about a corpus before trusting a result on it, as plain records."""

from signlab.models.audit.corpus import Audit, audit

__all__ = ["Audit", "audit"]
