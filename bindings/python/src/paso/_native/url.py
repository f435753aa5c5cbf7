"""Telling a URL from a path, and what libpaso knows of one."""

import ctypes
import os
import re
from ctypes import byref

from paso._native.library import check, lib


def is_url(path: str) -> bool:
    return "://" in path and re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+://", path) is not None


def redacted(path: str) -> str:
    """Returns a path as messages show it: a URL is without its user, password and query."""
    if ":" not in path:
        return path
    shown = ctypes.c_char_p()
    try:
        check(lib.paso_redact(os.fsencode(path.replace("\0", "\\x00")), byref(shown)), "")
        return os.fsdecode(shown.value or b"")
    finally:
        lib.paso_free(shown)


def fingerprint(url: str) -> int:
    """Returns a number that changes when the dataset at a URL does."""
    found = ctypes.c_uint64()
    check(lib.paso_fingerprint(os.fsencode(url), byref(found)), redacted(url))
    return found.value
