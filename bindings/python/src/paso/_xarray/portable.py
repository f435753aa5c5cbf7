"""Names and attributes in forms that xarray, NetCDF-4 and Zarr all take."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from typing import Any

import numpy as np

_FORBIDDEN = re.compile(r"[/\\\x00-\x1f\x7f\ud800-\udfff]| $")
_FORBIDDEN_FIRST = re.compile(r"[^\w\x80-\U0010ffff]|$")
# NetCDF allows 256, and a file system 255. The rest is room for a suffix.
_LONGEST_BYTES = 230
_RESERVED = frozenset(
    {
        "CLASS",
        "DIMENSION_LIST",
        "NAME",
        "REFERENCE_LIST",
        "_ARRAY_DIMENSIONS",
        "_Codecs",
        "_Format",
        "_IsNetcdf4",
        "_NCProperties",
        "_Netcdf4Coordinates",
        "_Netcdf4Dimid",
        "_SuperblockVersion",
        "_nc3_strict",
        "zarr.json",
    }
)
# xarray fails on these unless they are strings.
_TEXT_ATTRIBUTES = ("bounds", "coordinates", "dtype", "grid_mapping")


def _unreserved(name: str) -> str:
    """Zarr sets aside the names that start with two underscores."""
    return "x" + name if name.startswith("__") else name


def portable_name(name: str) -> str:
    """Puts underscores for forbidden characters, before a forbidden start and behind a reserved name."""
    name = unicodedata.normalize("NFC", _FORBIDDEN.sub("_", name))
    if _FORBIDDEN_FIRST.match(name):
        name = "_" + name
    if name in _RESERVED:
        name += "_"
    return _unreserved(name).encode()[:_LONGEST_BYTES].decode(errors="ignore").rstrip(" ")


def portable_names(names: Iterable[str], taken: Container[str] = ()) -> list[str]:
    """Returns a different name for each, and none that is taken. A name that is fine has the first claim to itself."""
    names = list(names)
    portable = [portable_name(name) for name in names]
    given: set[str] = set()
    for index in sorted(range(len(names)), key=lambda index: portable[index] != names[index] or names[index] in taken):
        while portable[index] in given or portable[index] in taken:
            portable[index] = _unreserved(portable[index] + "_")
        given.add(portable[index])
    return portable


def portable_text(text: str) -> str:
    """Spells out the bytes that are not UTF-8, as in \\xe9."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _portable_value(value: Any) -> Any:
    if isinstance(value, str):
        return portable_text(value)
    if isinstance(value, list):
        return [portable_text(text) for text in value]
    if value.dtype.kind == "c":
        return np.stack([value.real, value.imag], axis=-1).reshape(-1)
    if value.dtype == np.longdouble:
        return value.astype(np.float64)
    return value.copy()


def portable_attributes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """A complex number becomes its two parts, and a long double a double."""
    taken = [name for name in _TEXT_ATTRIBUTES if not isinstance(attributes.get(name, ""), str)]
    return dict(zip(portable_names(attributes, taken), map(_portable_value, attributes.values()), strict=True))
