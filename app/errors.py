"""Refusals that the API answers with a status of their own. Any other InputError is a 422."""

from signlab.models.errors import InputError


class NotFoundError(InputError):
    status = 404


class ConflictError(InputError):
    """The request is sound, but not in the present state of things."""

    status = 409


class TooLargeError(InputError):
    status = 413


class BusyError(InputError):
    status = 429


class ForbiddenError(InputError):
    status = 403
