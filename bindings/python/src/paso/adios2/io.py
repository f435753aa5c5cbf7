"""A group of variables, attributes and settings."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from paso._errors import InvalidError
from paso._native.config import IOConfig, Operation
from paso._native.header import Kind, Type
from paso._native.ranks import Team
from paso._native.url import redacted
from paso.adios2._attribute_store import AttributeStore
from paso.adios2._constants import DerivedVarType, Mode
from paso.adios2._content import type_like
from paso.adios2._failures import lacking, refusal, translating
from paso.adios2._geometry import Dims, dims_of, kind_of
from paso.adios2._null_engine import NullEngine
from paso.adios2._reader import Reader
from paso.adios2._settings import Settings
from paso.adios2._writer import Writer
from paso.adios2.attribute import Attribute, attribute_from
from paso.adios2.engine import Engine
from paso.adios2.variable import Variable

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

    from paso.adios2.adios import Adios


def _full_name(name: str, variable_name: str, separator: str) -> str:
    return variable_name + separator + name if variable_name else name


class IO:
    """Variables and attributes, and the settings of the engines that it opens. Adios.declare_io makes one."""

    def __init__(self, name: str, adios: "Adios") -> None:
        self._name = name
        self._adios = adios
        self._settings = Settings()
        self._variables: dict[str, Variable] = {}
        self._attributes = AttributeStore()
        self._operations: list[Operation] = []
        self._engines: list[Engine] = []

    def _configure(self, config: IOConfig) -> None:
        if config.engine is not None:
            self.set_engine(config.engine)
        self.set_parameters(config.parameters)
        self._settings.transports += config.transports
        self._operations = config.operations

    def __enter__(self) -> "IO":
        return self

    def __exit__(self, *exception: object) -> None:
        self.flush_all()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IO) and self._name == other._name

    def adios(self) -> "Adios":
        return self._adios

    # Settings

    def set_engine(self, name: str) -> None:
        self._settings.set_engine(name)

    def engine_type(self) -> str:
        return self._settings.engine

    def set_parameter(self, key: str, value: str) -> None:
        """One that paso does not know draws a warning when an engine opens."""
        self._settings.parameters[key] = value

    def set_parameters(self, parameters: Mapping[str, str]) -> None:
        self._settings.parameters.update(parameters)

    def parameters(self) -> dict[str, str]:
        return dict(sorted(self._settings.parameters.items()))

    def add_transport(self, kind: str, parameters: Mapping[str, str] | None = None) -> int:
        self._settings.transports.append((kind, dict(parameters or {})))
        return len(self._settings.transports) - 1

    # Engines

    def open(self, name: "str | os.PathLike[str]", mode: Mode, comm: "Intracomm | None" = None) -> Engine:
        """Opens a file or a stream, together with the other ranks of comm, or else with those of the Adios."""
        return self._open(os.fspath(name), mode, comm or self._adios._comm)

    def open_with_metadata(self, name: "str | os.PathLike[str]", metadata: bytes) -> Engine:
        """Opens a file for random access, without other ranks. paso reads the metadata from the file all the same."""
        return self._open(os.fspath(name), Mode.ReadRandomAccess, None)

    @translating
    def _open(self, name: str, mode: Mode, comm: "Intracomm | None") -> Engine:
        writes = mode in (Mode.Write, Mode.Append)
        if not writes and mode not in (Mode.Read, Mode.ReadRandomAccess):
            raise InvalidError(
                f"{redacted(name)}: the mode must be Mode.Write, Append, Read or ReadRandomAccess, not {mode!r}"
            )
        self._engines = [engine for engine in self._engines if engine._is_open]
        if any(engine._path == name for engine in self._engines):
            raise InvalidError(f"{redacted(name)} is open already in IO {self._name!r}")
        engine: Engine
        if self._settings.discards_data():
            engine = NullEngine(name, writes)
        elif writes:
            engine = Writer(name, mode, self._settings, Team.of(comm), self._attributes)
        else:
            engine = Reader(name, mode, self._settings, Team.of(comm), self._attributes)
        self._engines.insert(0, engine)
        return engine

    def _readers(self) -> list[Reader]:
        """Returns the open ones, with the newest first."""
        return [engine for engine in self._engines if type(engine) is Reader and engine._is_open]

    def _has_writer(self) -> bool:
        return any(type(engine) is Writer and engine._is_open for engine in self._engines)

    def flush_all(self) -> None:
        """Has nothing to do, since end_step has handed every step to the system."""

    # Variables

    def define_variable(
        self,
        name: str,
        content: Any = None,
        shape: Dims = (),
        start: Dims = (),
        count: Dims = (),
        is_constant_dims: bool = False,
    ) -> Variable:
        """Defines a variable with the type of content. Without content, it is a string."""
        if self.inquire_variable(name) is not None:
            raise refusal(name, f"it is defined already in IO {self._name!r}")
        return self._define(name, type_like(name, content), shape, start, count, is_constant_dims)

    def _define(
        self, name: str, code: int, shape: Dims, start: Dims, count: Dims, is_constant: bool = False
    ) -> Variable:
        extents, first, cells = dims_of(shape), dims_of(start), dims_of(count)
        if code == Type.STRING:
            extents, first, cells = [], [], []  # ADIOS2's Python package makes every string a global value.
        kind = kind_of(name, extents, first, cells)
        if kind == Kind.LOCAL_VALUE:
            first, cells = [0], [1]
        variable = Variable(name, code, kind, extents, first, cells, is_constant)
        for operation in self._operations:
            if operation.name == name:
                variable.add_operation_string(operation.operator, operation.parameters)
        self._variables[name] = variable
        return variable

    def define_derived_variable(self, name: str, expression: str, etype: DerivedVarType | None = None) -> NoReturn:
        raise lacking(f"derived variables, such as {name!r}")

    def inquire_variable(self, name: str) -> Variable | None:
        """Returns None if there is no such variable, or not in a reader's present step."""
        defined = self._variables.get(name)
        # A script may read its own output through the IO that wrote it.
        if defined is not None and self._has_writer():
            return defined
        for engine in self._engines:
            if type(engine) is Reader and engine._is_open and (stored := engine.find(name)) is not None:
                return stored
        return defined

    @translating
    def available_variables(self) -> dict[str, dict[str, str]]:
        """Describes each variable, in texts."""
        readers = self._readers()
        if len(readers) == 1 and not self._variables:
            return readers[0].available_variables()
        defined = {name: variable._describe() for name, variable in self._variables.items()}
        # Of those that share a name, the one wins that inquire_variable finds.
        entries = dict(defined)
        for reader in reversed(readers):
            entries.update(reader.available_variables())
        if self._has_writer():
            entries.update(defined)
        return {name: entries[name] for name in sorted(entries)}

    def remove_variable(self, name: str) -> None:
        self._variables.pop(name, None)
        for reader in self._readers():
            reader.remove(name)

    @translating
    def remove_all_variables(self) -> None:
        self._variables.clear()
        for reader in self._readers():
            for name in reader.names():
                reader.remove(name)

    # Attributes

    def define_attribute(
        self, name: str, content: Any = None, variable_name: str = "", separator: str = "/"
    ) -> Attribute:
        """Defines an attribute, which is stored with the next step that ends."""
        if variable_name and self.inquire_variable(variable_name) is None:
            raise refusal(variable_name, f"it must be defined before its attribute {name!r}")
        return self._attributes.define(attribute_from(_full_name(name, variable_name, separator), content))

    def inquire_attribute(self, name: str, variable_name: str = "", separator: str = "/") -> Attribute | None:
        return self._attributes.current().get(_full_name(name, variable_name, separator))

    def available_attributes(self, varname: str = "", separator: str = "/") -> dict[str, dict[str, str]]:
        """Describes all attributes in texts, or those of one variable under their short names."""
        prefix = _full_name("", varname, separator)
        return {found.name()[len(prefix) :]: found._describe() for found in self._attributes.starting_with(prefix)}

    def remove_attribute(self, name: str) -> None:
        self._attributes.remove(name)

    def remove_all_attributes(self) -> None:
        self._attributes.clear()
