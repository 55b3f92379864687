"""Which of the server's own files a request may name."""

from contextlib import suppress
from pathlib import Path

from signlab.app.errors import ForbiddenError, NotFoundError
from signlab.app.store import Store


def server_path(store: Store, given: str) -> Path:
    """A relative path starts from an import root.

    Permission comes before existence, so that the answer says nothing about the rest of the disk.
    """
    roots, paths = [root.expanduser().resolve() for root in store.settings.import_roots], []
    with suppress(ValueError, OSError, RuntimeError):  # a NUL, a name that is too long, or a loop of links
        paths = [path for root in roots if (path := (root / given).resolve()).is_relative_to(root)]
        if found := next(filter(Path.exists, paths), None):
            return found
    if paths:
        raise NotFoundError(f"There is no file or folder {paths[0]} on the server.")
    allowed = f"only under {', '.join(map(str, roots))}" if roots else "none, until its owner sets SIGNLAB_IMPORT_ROOTS"
    raise ForbiddenError(f"Of its own paths, this server reads {allowed}. Upload the files instead.")
