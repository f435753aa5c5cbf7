"""What modes "w", "a" and "x" do with a path."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from paso._errors import DatasetExistsError
from paso._native.header import Mode
from paso._native.ranks import Team
from paso._native.url import is_url

# The files of a BP5 dataset that have bytes only once there is a step.
_FILES_OF_STEPS = ("md.0", "data.0")


def is_stream(engine: str | None) -> bool:
    return engine is not None and engine.upper() == "SST"


def _may_hold_steps(path: str) -> bool:
    if not os.path.isdir(path):
        return os.path.exists(path)
    try:
        return any(os.path.getsize(os.path.join(path, name)) for name in os.listdir(path) if name in _FILES_OF_STEPS)
    except OSError:
        return True


def _create(path: str, engine: str | None) -> bool:
    """Raises if something is at the path. It reports whether it made a folder, which only one of two rivals can."""
    may_be_pattern = "*" in path or "?" in path  # The engine refuses one that matches, but not once it is a folder.
    if engine is None and path.rstrip("/").endswith(".bp") and not may_be_pattern:
        try:
            os.makedirs(path)
        except OSError:
            pass  # Unless something is there, the engine meets the same trouble, and reports it.
        else:
            return True
    if os.path.lexists(path):
        raise DatasetExistsError(errno.EEXIST, f'{path}: it exists, and mode "x" only creates')
    return False


def _claim(path: str, mode: str, in_place: bool, engine: str | None) -> tuple[int, bool]:
    if is_url(path):
        return Mode.WRITE, False  # The engine refuses it.
    if mode == "a":
        return Mode.APPEND, False
    if is_stream(engine):
        return Mode.WRITE, False
    if mode == "x":
        return Mode.WRITE, _create(path, engine)
    return (Mode.REPLACE if not in_place and _may_hold_steps(path) else Mode.WRITE), False


@contextmanager
def claimed(path: str, mode: str, in_place: bool, engine: str | None, team: Team | None) -> Iterator[int]:
    """Gives the engine's mode to the block that opens the path. Rank 0 decides for all."""
    if team:
        engine_mode, has_made_folder = team.decide(_claim, path, mode, in_place, engine)
    else:
        engine_mode, has_made_folder = _claim(path, mode, in_place, engine)
    try:
        yield engine_mode
    except BaseException:
        if has_made_folder:
            with suppress(OSError):
                os.rmdir(path)
        raise
