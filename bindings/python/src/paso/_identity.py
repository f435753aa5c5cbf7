"""Telling whether the dataset at a path is still the one that was opened there."""

import os
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from paso._native.dataset import Member
from paso._native.interrupt import interruptible
from paso._native.url import fingerprint, is_url

# A BP file's header changes when its writer closes it or appends.
_HEADER_BYTES = 64
_SAMPLE_BYTES = 4096


class _FileMark(NamedTuple):
    name: str
    size: int
    modified: int
    # Of the last bytes. A run's steps, statistics and checksums end up there.
    checksum: int


# That of a dataset at a URL is its fingerprint.
Identity = tuple[_FileMark, ...] | int


def _mark(path: str, name: str, size: int | None = None) -> _FileMark | None:
    """Marks one of a dataset's files, or its first bytes. The name is empty if the dataset is a single file."""
    try:
        descriptor = os.open(os.path.join(path, name) if name else path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        os.set_blocking(descriptor, True)  # or Lustre may refuse the read
        status = os.fstat(descriptor)
        end = status.st_size if size is None else size
        start = min(max(end - _SAMPLE_BYTES, _HEADER_BYTES), end)
        checksum = zlib.crc32(os.pread(descriptor, end - start, start))
    except OSError:
        return None
    finally:
        os.close(descriptor)
    return _FileMark(name, status.st_size, status.st_mtime_ns, checksum)


def identity_of(path: str) -> Identity:
    if is_url(path):
        return interruptible(fingerprint, path)
    names = ("md.idx", "md.0", "data.0") if os.path.isdir(path) else ("",)
    return tuple(filter(None, (_mark(path, name) for name in names)))


def is_still_at(path: str, identity: Identity, was_unfinished: bool) -> bool:
    """Reports whether the dataset is unchanged, or has only got more steps. At a URL, any change counts."""
    if isinstance(identity, int):
        return identity_of(path) == identity
    has_grown = False
    is_touched = False
    for before in identity:
        now = _mark(path, before.name, before.size)
        if now is None or now.size < before.size or now.checksum != before.checksum:
            return False
        has_grown |= now.size > before.size and bool(before.name)
        is_touched |= now.modified != before.modified
    return has_grown or was_unfinished or not is_touched


class PatternIdentity(NamedTuple):
    """Of a pattern's datasets. They may be many, and only the last can grow without moving others' steps."""

    earlier_count: int
    earlier_digest: str
    last: Member
    last_identity: Identity


def _digest(members: Sequence[Member]) -> str:
    import hashlib  # It takes milliseconds to import.

    digest = hashlib.sha256()
    for member in members:
        index = os.path.join(member.path, "md.idx") if os.path.isdir(member.path) else member.path
        try:
            status = os.stat(index)
            state = (status.st_size, status.st_mtime_ns)
        except OSError:
            state = None
        digest.update(repr((member, state)).encode())
    return digest.hexdigest()


def identity_of_members(members: Sequence[Member]) -> PatternIdentity:
    *earlier, last = members
    return PatternIdentity(len(earlier), _digest(earlier), last, identity_of(last.path))


def are_still_first(members: Sequence[Member], identity: PatternIdentity) -> bool:
    """Reports whether the datasets that were matched are unchanged, but for more steps behind them."""
    count, digest, last, last_identity = identity
    if len(members) <= count or members[count].path != last.path or members[count].step_count < last.step_count:
        return False
    return _digest(members[:count]) == digest and is_still_at(last.path, last_identity, last.unfinished)
