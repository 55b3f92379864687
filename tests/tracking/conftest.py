from collections.abc import Iterator
from contextlib import closing

import pytest

from signlab.worker.tracking import Tracker, open_tracker


@pytest.fixture(scope="session")
def direct() -> Iterator[Tracker]:
    with closing(open_tracker()) as tracker:
        yield tracker
