"""The lower layer's IO and ADIOS."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from paso.adios2 import adios, io
from paso.adios2._constants import DerivedVarType, Mode
from paso.adios2._geometry import Dims
from paso.adios2.bindings._cover import Cover
from paso.adios2.bindings._data import Attribute, Operator, Variable
from paso.adios2.bindings._engine import Engine

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm


class IO(Cover[io.IO]):
    def EngineType(self) -> str:
        return self._inner.engine_type()

    def SetEngine(self, name: str) -> None:
        self._inner.set_engine(name)

    def Parameters(self) -> dict[str, str]:
        return self._inner.parameters()

    def SetParameter(self, key: str, value: str) -> None:
        self._inner.set_parameter(key, value)

    def SetParameters(self, parameters: Mapping[str, str] | None = None) -> None:
        self._inner.set_parameters(parameters or {})

    def AddTransport(self, type: str, parameters: Mapping[str, str] | None = None) -> int:
        return self._inner.add_transport(type, parameters)

    def Open(self, name: str, mode: Mode | bytes, comm: "Intracomm | None" = None) -> Engine:
        if isinstance(mode, bytes):
            return Engine(self._inner.open_with_metadata(name, mode))
        return Engine(self._inner.open(name, mode, comm))

    def FlushAll(self) -> None:
        self._inner.flush_all()

    def DefineVariable(
        self,
        name: str,
        array: Any = None,
        shape: Dims = (),
        start: Dims = (),
        count: Dims = (),
        isConstantDims: bool = False,
    ) -> Variable:
        return Variable(self._inner.define_variable(name, array, shape, start, count, isConstantDims))

    def DefineDerivedVariable(self, name: str, expression: str, vartype: DerivedVarType | None = None) -> NoReturn:
        self._inner.define_derived_variable(name, expression, vartype)

    def InquireVariable(self, name: str) -> Variable:
        return Variable(self._inner.inquire_variable(name))

    def AvailableVariables(self) -> dict[str, dict[str, str]]:
        return self._inner.available_variables()

    def RemoveVariable(self, name: str) -> bool:
        was_there = bool(self.InquireVariable(name))
        self._inner.remove_variable(name)
        return was_there

    def RemoveAllVariables(self) -> None:
        self._inner.remove_all_variables()

    def DefineAttribute(self, name: str, value: Any, variable_name: str = "", separator: str = "/") -> Attribute:
        return Attribute(self._inner.define_attribute(name, value, variable_name, separator))

    def InquireAttribute(self, name: str, variable_name: str = "", separator: str = "/") -> Attribute:
        return Attribute(self._inner.inquire_attribute(name, variable_name, separator))

    def AvailableAttributes(self, varname: str = "", separator: str = "/") -> dict[str, dict[str, str]]:
        return self._inner.available_attributes(varname, separator)

    def RemoveAttribute(self, name: str) -> bool:
        was_there = bool(self.InquireAttribute(name))
        self._inner.remove_attribute(name)
        return was_there

    def RemoveAllAttributes(self) -> None:
        self._inner.remove_all_attributes()


class ADIOS(Cover[adios.Adios]):
    def __init__(self, configFile: "str | Intracomm | None" = None, comm: "Intracomm | None" = None) -> None:
        super().__init__(adios.Adios(configFile, comm))

    def DeclareIO(self, name: str) -> IO:
        return IO(self._inner.declare_io(name))

    def AtIO(self, name: str) -> IO:
        return IO(self._inner.at_io(name))

    def RemoveIO(self, name: str) -> bool:
        was_there = name in self._inner._ios
        self._inner.remove_io(name)
        return was_there

    def RemoveAllIOs(self) -> None:
        self._inner.remove_all_ios()

    def DefineOperator(self, name: str, kind: str, parameters: Mapping[str, str]) -> Operator:
        return Operator(self._inner.define_operator(name, kind, parameters))

    def InquireOperator(self, name: str) -> Operator:
        return Operator(self._inner.inquire_operator(name))

    def FlushAll(self) -> None:
        self._inner.flush_all()
