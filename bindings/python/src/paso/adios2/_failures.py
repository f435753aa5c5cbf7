"""paso's errors as the exceptions that ADIOS2's scripts catch: ValueError and RuntimeError."""

import functools
import warnings
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from paso._errors import Error, InvalidError, NotFoundError, OutOfRangeError, UnsupportedError, WrongTypeError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class EngineError(Error, RuntimeError):
    """Input or output failed, or a call is out of order."""


class MissingFeatureError(UnsupportedError, ValueError):
    """ADIOS2 can do this, and paso cannot."""


def lacking(feature: str) -> MissingFeatureError:
    return MissingFeatureError(f"paso does not support {feature}")


def refusal(variable: str, problem: str) -> InvalidError:
    return InvalidError(f"variable {variable!r}: {problem}")


def translated(error: Error) -> Error:
    """Returns a new exception, to be raised from the given one."""
    if isinstance(error, UnsupportedError):
        return MissingFeatureError(str(error))
    if isinstance(error, (ValueError, NotFoundError, OutOfRangeError, WrongTypeError)):
        return InvalidError(str(error))
    return EngineError(str(error))


def translating(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Translates what a function raises. The calls of every step do that themselves, which costs less."""

    @functools.wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        try:
            return function(*arguments, **keywords)
        except (EngineError, MissingFeatureError, InvalidError):
            raise
        except Error as error:
            raise translated(error) from error

    return call


def warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=2)
