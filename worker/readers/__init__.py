"""Outside files to clips, in two steps.

`plan_import` recognises a source's layout and lists its clips without decoding a video. `read_track` then reads
one entry of that plan, so that the entries can be shared among jobs.
"""

from signlab.worker.readers.clips import as_clip, content_hash, read_track
from signlab.worker.readers.plan import ENTRIES, Entry, ImportPlan
from signlab.worker.readers.planning import plan_import
from signlab.worker.readers.source import Source

__all__ = ["ENTRIES", "Entry", "ImportPlan", "Source", "as_clip", "content_hash", "plan_import", "read_track"]
