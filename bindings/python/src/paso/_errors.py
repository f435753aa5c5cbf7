"""paso's exceptions. Each also derives from the built-in that a Python user would catch."""


class Error(Exception):
    """The base of all that paso raises."""

    __module__ = "paso"


class NotFoundError(Error, KeyError):
    """There is no such variable, group or attribute, or not in that step."""

    __module__ = "paso"

    def __str__(self) -> str:
        # KeyError would put the message in quotes.
        return Exception.__str__(self)


class OutOfRangeError(Error, IndexError):
    """An index lies outside the shape, the blocks or the steps, or is of a kind that NumPy refuses."""

    __module__ = "paso"


class InvalidError(Error, ValueError):
    """An argument is wrong, a call is out of order, or the dataset is closed."""

    __module__ = "paso"


class WrongTypeError(Error, TypeError):
    """An argument or an array has a type that does not fit."""

    __module__ = "paso"


class UnwrittenError(Error, ValueError):
    """A selection has cells that no block covers, and no fill_value was given."""

    __module__ = "paso"


class UnsupportedError(Error, NotImplementedError):
    """The input is sound, but needs something that paso lacks."""

    __module__ = "paso"


class StorageError(Error, OSError):
    """Input or output failed, as with a full disk or a lost rank."""

    __module__ = "paso"


class DatasetNotFoundError(StorageError, FileNotFoundError):
    """There is no dataset at the path."""

    __module__ = "paso"


class DatasetExistsError(StorageError, FileExistsError):
    """There is something at the path already."""

    __module__ = "paso"


class AccessError(StorageError, PermissionError):
    """The system denies access to the dataset."""

    __module__ = "paso"


class LockedError(StorageError, BlockingIOError):
    """Another writer has the dataset open."""

    __module__ = "paso"


class DamagedError(StorageError):
    """Stored bytes are missing, or fail their checksum."""

    __module__ = "paso"


class RewoundError(StorageError):
    """Steps that this reader knew of were dropped or replaced, as by a restart or a new run."""

    __module__ = "paso"


class WriterDiedError(StorageError, EOFError):
    """All steps were read, and the writer ended without closing the dataset."""

    __module__ = "paso"


class NotReadyError(Error, TimeoutError):
    """The time to wait ran out. Nothing was lost."""

    __module__ = "paso"


def of_variable(error: Error, path: str, name: object) -> Error:
    """Returns an error that says which dataset and variable it is of."""
    if path in str(error) or isinstance(error, OSError):
        return error
    return type(error)(f"{path}: variable {name!r}: {error}")
