import os
import signal

import pytest

os.environ.setdefault("OMP_NUM_THREADS", "1")

from hypothesis import settings

from signlab.app.settings import Settings
from signlab.app.store import Store
from tests.service import Service

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that fixtures still stop the servers that they started

for name in Settings.model_fields:  # never the developer's own home or server
    os.environ.pop(f"SIGNLAB_{name.upper()}", None)


@pytest.fixture
def store(tmp_path):
    """An empty store on SQLite, with no workers."""
    store = Store(Settings(home=tmp_path / "home"))
    yield store
    store.engine.dispose()


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One running `signlab up` for all tests, so give your corpora and studies names of their own."""
    with Service(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    from tests.browser import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, service):
    """A logged-in page. A console error or a request to another host fails the test."""
    from tests.browser import watched_page

    with watched_page(browser, service) as logged_in:
        yield logged_in
