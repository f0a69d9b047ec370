"""Errors whose message is written for the person who ran the command."""


class LeaflensError(Exception):
    """Something the user can put right; the message says what."""


class PhotoError(LeaflensError):
    """A photo could not be read."""


class ModelError(LeaflensError):
    """A model is missing, damaged or too new."""


class DataError(LeaflensError):
    """Labelled photos cannot be found or used as they are."""


class UsageError(LeaflensError, ValueError):
    """An argument or a recipe is wrong."""
