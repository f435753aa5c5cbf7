"""Compressors."""

from collections.abc import Mapping

from paso.adios2._failures import lacking

_KINDS = ("blosc", "bzip2", "lz4", "zfp", "zlib", "zstd")
_NO_COMPRESSION = ("none", "null")


class Operator:
    """A compressor with its parameters. Adios.define_operator makes one."""

    def __init__(self, name: str, kind: str, parameters: Mapping[str, str]) -> None:
        self._name = name
        self._kind = kind.lower()
        self._parameters = dict(parameters)
        if self._kind not in _KINDS + _NO_COMPRESSION:
            raise lacking(f"the operator {kind!r}; it has {', '.join(_KINDS)}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operator) and self._name == other._name

    def get_parameters(self) -> dict[str, str]:
        return dict(sorted(self._parameters.items()))

    def set_parameter(self, key: str, value: str) -> None:
        """Holds for the variables that take the operator from now on."""
        self._parameters[key] = value

    def _compression(self) -> tuple[str, dict[str, str]]:
        """Returns the arguments of paso_compress."""
        return ("none", {}) if self._kind in _NO_COMPRESSION else (self._kind, dict(self._parameters))
