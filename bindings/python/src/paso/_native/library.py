"""Loading libpaso, and turning its failures into exceptions.

The functions have no argtypes, which would double the cost of a call. So an argument that is
not a C int must be given as a ctypes object, as bytes or as None. Every call releases the GIL.
"""

import ctypes
import errno
import os
from collections.abc import Mapping

from paso import _errors
from paso._native.header import Parameter, Status

lib = ctypes.CDLL(os.path.join(os.path.dirname(os.path.dirname(__file__)), "libpaso.so"))
lib.paso_error.restype = ctypes.c_char_p
lib.paso_free.restype = None

_ERROR_OF_STATUS: dict[int, type[_errors.Error]] = {
    Status.NOT_READY: _errors.NotReadyError,
    Status.WRITER_DIED: _errors.WriterDiedError,
    Status.REWOUND: _errors.RewoundError,
    Status.DAMAGED: _errors.DamagedError,
    Status.NOT_FOUND: _errors.NotFoundError,
    Status.OUT_OF_RANGE: _errors.OutOfRangeError,
    Status.UNWRITTEN: _errors.UnwrittenError,
    Status.LOCKED: _errors.LockedError,
    Status.INVALID: _errors.InvalidError,
    Status.UNSUPPORTED: _errors.UnsupportedError,
}

_ERROR_OF_ERRNO: dict[int, type[_errors.StorageError]] = {
    errno.ENOENT: _errors.DatasetNotFoundError,
    errno.EEXIST: _errors.DatasetExistsError,
    errno.EACCES: _errors.AccessError,
    errno.EPERM: _errors.AccessError,
}


def failure(status: int, path: str) -> _errors.Error:
    """Returns the exception for the status that this thread's last call gave on a dataset."""
    message = lib.paso_error().decode("utf-8", "backslashreplace")
    message = message.replace("set skip_unwritten to read around them", "pass a fill_value to read around them")
    if message.startswith("the handle is"):
        return _errors.InvalidError(f"{path}: the dataset is closed, or was opened by the process that forked this one")
    if status in _ERROR_OF_STATUS:
        return _ERROR_OF_STATUS[status](message)
    number = lib.paso_error_number()
    if number == 0:
        return _errors.StorageError(message)
    return _ERROR_OF_ERRNO.get(number, _errors.StorageError)(number, message)


def check(status: int, path: str) -> None:
    """Raises unless the status is OK."""
    if status:
        raise failure(status, path)


def decode(text: bytes) -> str:
    """Returns a name or a string. Bytes that are not UTF-8 survive, as they do in file names."""
    return text.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    """Is the reverse of decode, for text that C takes with a NUL at its end."""
    if "\0" in text:
        raise _errors.InvalidError(f"{text!r} has a NUL character")
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise _errors.InvalidError(f"{text!r} has half of a surrogate pair") from None


def parameter_list(parameters: Mapping[str, object]) -> "ctypes.Array[Parameter]":
    """Returns the parameters of an engine or an operator, with each value as text."""
    pairs = [Parameter(encode(name), encode(str(value))) for name, value in parameters.items()]
    return (Parameter * len(pairs))(*pairs)
