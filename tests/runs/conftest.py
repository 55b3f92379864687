from contextlib import nullcontext

import pytest

from signlab.app.settings import Settings
from signlab.app.store import Store
from tests.servers import postgres


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def either_store(request, tmp_path_factory):
    """A store on each database, shared by a module's tests."""
    with postgres() if request.param == "postgres" else nullcontext() as url:
        store = Store(Settings(home=tmp_path_factory.mktemp("home"), database_url=url))
        yield store
        store.engine.dispose()
