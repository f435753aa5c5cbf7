"""The object that a script starts from."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from paso._errors import InvalidError, NotFoundError
from paso._native.config import Config, read_config
from paso.adios2._failures import EngineError, translating, warn
from paso.adios2.io import IO
from paso.adios2.operator import Operator

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm


class Adios:
    """Holds IOs and operators, with what an XML or YAML file says of them. A communicator may be the only argument."""

    def __init__(
        self, config_file: "str | os.PathLike[str] | Intracomm | None" = None, comm: "Intracomm | None" = None
    ) -> None:
        self._ios: dict[str, IO] = {}
        self._operators: dict[str, Operator] = {}
        self._config = Config({}, [], [])
        if isinstance(config_file, (str, os.PathLike)):
            self._comm = comm or None
            if config_file:
                self._read_config(os.fspath(config_file))
        else:
            self._comm = config_file or comm or None

    @translating
    def _read_config(self, path: str) -> None:
        try:
            self._config = read_config(path)
        except NotFoundError as error:
            raise EngineError(str(error)) from error
        self._warn_once(self._config.warnings)

    def _warn_once(self, warnings: list[str]) -> None:
        if self._comm is None or self._comm.Get_rank() == 0:
            for warning in warnings:
                warn(warning)

    def declare_io(self, name: str) -> IO:
        if name in self._ios:
            raise InvalidError(f"IO {name!r} is declared already; at_io returns it")
        io = self._ios[name] = IO(name, self)
        if name in self._config.ios:
            self._warn_once(self._config.ios[name].warnings)
            io._configure(self._config.ios[name])
        return io

    def at_io(self, name: str) -> IO:
        if name not in self._ios:
            raise InvalidError(f"IO {name!r} was not declared")
        return self._ios[name]

    def remove_io(self, name: str) -> None:
        self._ios.pop(name, None)

    def remove_all_ios(self) -> None:
        self._ios.clear()

    def define_operator(self, name: str, kind: str, parameters: Mapping[str, str] | None = None) -> Operator:
        if self.inquire_operator(name) is not None:
            raise InvalidError(f"operator {name!r} is defined already")
        self._operators[name] = Operator(name, kind, parameters or {})
        return self._operators[name]

    def inquire_operator(self, name: str) -> Operator | None:
        # A config file's operator is made only now, so one that paso lacks fails only a script that asks for it.
        for named in self._config.operators:
            if named.name == name and name not in self._operators:
                self._operators[name] = Operator(name, named.operator, named.parameters)
        return self._operators.get(name)

    def flush_all(self) -> None:
        """Has nothing to do, since end_step has handed every step to the system."""
