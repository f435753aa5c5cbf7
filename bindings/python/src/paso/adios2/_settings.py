"""An IO's engine, parameters and transports, and opening a dataset by them."""

import re

from paso._native.dataset import DatasetHandle
from paso._native.header import Mode
from paso._native.ranks import Team, open_dataset
from paso.adios2._failures import lacking

_FOR_COUPLING = {
    "AlwaysProvideLatestTimestep": "false",
    "FirstTimestepPrecious": "false",
    "QueueFullPolicy": "Block",
    "QueueLimit": "1",
    "RendezvousReaderCount": "1",
}
_FOR_VIEWING = {
    "AlwaysProvideLatestTimestep": "false",
    "FirstTimestepPrecious": "true",
    "QueueFullPolicy": "Discard",
    "QueueLimit": "3",
    "RendezvousReaderCount": "0",
}
_AN_HOUR = "3600"
_BYTES_OF_UNIT = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_DEFAULT_MIN_DEFERRED_SIZE = 4 << 20

# Names that stand for an engine with some parameters.
_ALIASES = {
    "codecoupling": ("SST", _FOR_COUPLING),
    "filestream": ("filestream", {"OpenTimeoutSecs": _AN_HOUR, "StreamReader": "true"}),
    "insituanalysis": ("SST", _FOR_COUPLING),
    "insituvisualization": ("SST", _FOR_VIEWING),
    "insituviz": ("SST", _FOR_VIEWING),
}


def _in_any_case(parameters: dict[str, str], key: str) -> str | None:
    return next((str(value).lower() for name, value in parameters.items() if name.lower() == key), None)


class Settings:
    def __init__(self) -> None:
        self.engine = "File"
        self.parameters: dict[str, str] = {}
        self.transports: list[tuple[str, dict[str, str]]] = []

    def set_engine(self, name: str) -> None:
        self.engine, defaults = _ALIASES.get(name.lower(), (name, {}))
        self.parameters = {**defaults, **self.parameters}

    def is_engine(self, *names: str) -> bool:
        return self.engine.lower() in names

    def is_on(self, key: str) -> bool:
        return _in_any_case(self.parameters, key) in ("true", "on", "yes")

    def min_deferred_size(self) -> int:
        """Returns that parameter in bytes. It is a number, or one such as "16Kb"."""
        size = re.match(r"\s*(\d+)\s*([kmg]?)", _in_any_case(self.parameters, "mindeferredsize") or "")
        return int(size[1]) * _BYTES_OF_UNIT[size[2]] if size else _DEFAULT_MIN_DEFERRED_SIZE

    def discards_data(self) -> bool:
        """Refuses a transport that paso lacks."""
        if self.is_engine("null", "nullcore"):
            return True
        if self.is_engine("sst") or not self.transports:
            return False
        return not [kind for kind, parameters in self.transports if _reaches_files(kind, parameters)]

    def open(self, path: str, mode: int, team: Team | None) -> DatasetHandle:
        parameters = dict(self.parameters)
        # A script that names BP5 may be started before its writer, because ADIOS2 then waits for the file.
        if mode == Mode.READ and self.is_engine("bp5") and _in_any_case(parameters, "opentimeoutsecs") is None:
            parameters["OpenTimeoutSecs"] = _AN_HOUR
        return open_dataset(path, mode, self.engine, parameters, team, lenient=True)


def _reaches_files(kind: str, parameters: dict[str, str]) -> bool:
    library = _in_any_case(parameters, "library") or "posix"
    if "null" in (kind.lower(), library):
        return False
    if kind.lower() != "file":
        raise lacking(f"the transport {kind!r}")
    if library not in ("posix", "stdio", "fstream"):
        raise lacking(f"the transport library {library!r}")
    if _in_any_case(parameters, "name") is not None:
        raise lacking("a transport with a Name of its own")
    return True
