"""ADIOS2 2.12's Python package, on paso's engine.

    import paso.adios2 as adios2

    with adios2.Stream("run.bp", "r") as stream:
        for _ in stream.steps():
            temperature = stream.read("T")

As in ADIOS2, a wrong argument is a ValueError and any other failure a RuntimeError. Each is a paso.Error too.
"""

from paso.adios2 import bindings
from paso.adios2._constants import (
    ADIOS2_VERSION,
    Accuracy,
    DerivedVarType,
    JoinedDim,
    LocalValueDim,
    Mode,
    ShapeID,
    StepMode,
    StepStatus,
)
from paso.adios2._text import type_adios_to_numpy
from paso.adios2.adios import Adios
from paso.adios2.attribute import Attribute
from paso.adios2.engine import Engine
from paso.adios2.file_reader import FileReader
from paso.adios2.io import IO
from paso.adios2.operator import Operator
from paso.adios2.stream import Stream
from paso.adios2.variable import Variable

__all__ = [
    "IO",
    "Accuracy",
    "Adios",
    "Attribute",
    "DerivedVarType",
    "Engine",
    "FileReader",
    "JoinedDim",
    "LocalValueDim",
    "Mode",
    "Operator",
    "ShapeID",
    "StepMode",
    "StepStatus",
    "Stream",
    "Variable",
    "bindings",
    "is_built_with_mpi",
    "type_adios_to_numpy",
]

# Scripts look at these to learn what they may call.
__version__ = ADIOS2_VERSION
is_built_with_mpi = True
