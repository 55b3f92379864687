"""Addresses of the dashboard's pages."""

from urllib.parse import quote, urlencode


def link(*parts: str, **query: object) -> str:
    """A path of these parts, with the query values that are not None, all quoted. A list repeats its name."""
    given = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
    path = "/" + "/".join(quote(part, safe="") for part in parts)
    return f"{path}?{given}" if given else path


def cells_link(study: str, **fields: object) -> str:
    return link("studies", study, view="cells", **fields)
