"""ADIOS2's enums and marks, with its values."""

from dataclasses import dataclass
from enum import Enum
from typing import Final

ADIOS2_VERSION: Final = "2.12.1"

# These stand in a shape.
JoinedDim: Final = 2**64 - 2
LocalValueDim: Final = 2**64 - 3

L2_norm: Final = 0.0
Linf_norm: Final = float("inf")


class _Named(Enum):
    def __repr__(self) -> str:
        return str(self)


class Mode(_Named):
    """How an engine is opened, and when a put or a get takes place."""

    Write = 1
    Read = 2
    Append = 3
    ReadRandomAccess = 4
    Sync = 5
    Deferred = 6


class ShapeID(_Named):
    Unknown = 0
    GlobalValue = 1
    GlobalArray = 2
    JoinedArray = 3
    LocalValue = 4
    LocalArray = 5


class StepMode(_Named):
    Append = 0
    Update = 1
    Read = 2


class StepStatus(_Named):
    OK = 0
    NotReady = 1
    EndOfStream = 2
    OtherError = 3


class DerivedVarType(_Named):
    StatsOnly = 0
    ExpressionString = 1
    StoreData = 2


@dataclass
class Accuracy:
    """The error that a reader puts up with. paso always reads all that was stored."""

    error: float
    norm: float
    relative: bool

    def __repr__(self) -> str:
        return f"({self.error:g}, {self.norm:g}, {self.relative:d})"


# For the calls of every step: before Python 3.12, looking up an enum's member takes a tenth of such a call.
OK: Final = StepStatus.OK
SYNC: Final = Mode.Sync
DEFERRED: Final = Mode.Deferred
