"""ADIOS2's lower layer, whose classes and methods have the names of its C++ interface.

Here each is a thin cover over the class of paso.adios2. What is not found is a false object, instead of None.
"""

from typing import NoReturn

from paso.adios2._constants import (
    ADIOS2_VERSION,
    Accuracy,
    DerivedVarType,
    L2_norm,
    Linf_norm,
    LocalValueDim,
    Mode,
    ShapeID,
    StepMode,
    StepStatus,
)
from paso.adios2._failures import lacking
from paso.adios2.bindings._data import Attribute, Operator, Variable
from paso.adios2.bindings._engine import Engine
from paso.adios2.bindings._io import ADIOS, IO

__all__ = [
    "ADIOS",
    "IO",
    "Accuracy",
    "Attribute",
    "ConstantDims",
    "DerivedVarType",
    "Engine",
    "L2_norm",
    "Linf_norm",
    "LocalValueDim",
    "Mode",
    "Operator",
    "Query",
    "ShapeID",
    "StepMode",
    "StepStatus",
    "Variable",
    "VariableDims",
    "is_built_with_mpi",
]

__version__ = ADIOS2_VERSION
is_built_with_mpi = True

ConstantDims = True
VariableDims = False


def Query(queryFile: str, reader: Engine) -> NoReturn:
    raise lacking("queries")
