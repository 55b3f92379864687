"""All lasting state: the database, which is the truth, and the files that it names."""

from filelock import FileLock

from signlab.app.settings import Settings
from signlab.app.store.database import Database
from signlab.app.store.files import Files


class Store(Database):
    def __init__(self, settings: Settings) -> None:
        with FileLock(settings.folder() / "open.lock"):  # SQLite refuses a second process while it turns on its log
            super().__init__(settings.database)
        self.settings = settings
        self.files = Files(settings.storage, cache=settings.folder("cache"))
