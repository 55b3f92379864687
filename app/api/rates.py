"""How often a token may ask. Each web process counts for itself."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Hashable

from starlette.responses import JSONResponse


class Rate:
    """At most this many requests of one holder in any span of these seconds. Refused ones do not count."""

    def __init__(self, most: int, seconds: float, detail: str) -> None:
        self.most, self.seconds, self.detail = most, seconds, detail
        self.times: dict[Hashable, deque[float]] = defaultdict(lambda: deque(maxlen=most))

    def refusal(self, holder: Hashable) -> JSONResponse | None:
        times, present = self.times[holder], time.monotonic()
        if len(times) == self.most and (wait := times[0] + self.seconds - present) > 0:
            return JSONResponse({"detail": self.detail}, 429, {"Retry-After": str(math.ceil(wait))})
        times.append(present)
        return None
