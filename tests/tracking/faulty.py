"""A tracker's process whose engine fails in the way that a video's first frame asks for."""

import ctypes
import resource
from collections.abc import Iterable, Iterator

from signlab.worker.tracking import child
from signlab.worker.tracking.engine import Skeleton
from signlab.worker.tracking.video import Frame

CRASH, HANG, RAISE, SLOW = 32, 48, 64, 80  # the video's width


def engine(frames: Iterable[Frame]) -> Iterator[Skeleton]:
    libc = ctypes.PyDLL(None)  # its calls hold the interpreter's lock, as stuck native code may
    for frame in frames:
        width = frame.image.shape[1]
        if width == CRASH:
            ctypes.string_at(0)
        elif width == HANG:
            libc.sleep(600)
        elif width == RAISE:
            raise MemoryError("no room")
        elif width == SLOW:
            libc.usleep(50_000)
        yield Skeleton()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    child.serve(lambda: engine)
