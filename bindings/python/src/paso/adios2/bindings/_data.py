"""The lower layer's operators, attributes and variables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from paso.adios2 import attribute, operator, variable
from paso.adios2._constants import Accuracy, ShapeID
from paso.adios2._geometry import Dims
from paso.adios2.bindings._cover import Cover


class Operator(Cover[operator.Operator]):
    def Type(self) -> str:
        return self._inner._kind

    def Parameters(self) -> dict[str, str]:
        return self._inner.get_parameters()

    def SetParameter(self, key: str, value: str) -> None:
        self._inner.set_parameter(key, value)


class Attribute(Cover[attribute.Attribute]):
    def Name(self) -> str:
        return self._inner.name()

    def Type(self) -> str:
        return self._inner.type()

    def SingleValue(self) -> bool:
        return self._inner.single_value()

    def Data(self) -> Any:
        return np.atleast_1d(self._inner.data())

    def DataString(self) -> list[str]:
        texts = self._inner.data_string()
        return [texts] if isinstance(texts, str) else list(texts)


class Variable(Cover[variable.Variable]):
    def Name(self) -> str:
        return self._inner.name()

    def Type(self) -> str:
        return self._inner.type()

    def Sizeof(self) -> int:
        return self._inner.sizeof()

    def SingleValue(self) -> int:
        return int(self._inner.single_value())

    def ShapeID(self) -> ShapeID:
        return self._inner.shape_id()

    def Shape(self, step: int | None = None) -> list[int]:
        return self._inner.shape(step)

    def SetShape(self, shape: Dims) -> None:
        self._inner.set_shape(shape)

    def Start(self) -> list[int]:
        return self._inner.start()

    def Count(self) -> list[int]:
        return self._inner.count()

    def SetSelection(self, selection: Sequence[Dims]) -> None:
        self._inner.set_selection(selection)

    def BlockID(self) -> int:
        return self._inner.block_id()

    def SetBlockSelection(self, block_id: int) -> None:
        self._inner.set_block_selection(block_id)

    def Steps(self) -> int:
        return self._inner.steps()

    def StepsStart(self) -> int:
        return self._inner.steps_start()

    def SetStepSelection(self, selection: Dims) -> None:
        self._inner.set_step_selection(selection)

    def SelectionSize(self) -> int:
        return self._inner.selection_size()

    def GetAccuracy(self) -> Accuracy:
        return self._inner.get_accuracy()

    def GetAccuracyRequested(self) -> Accuracy:
        return Accuracy(*self._inner._accuracy)

    def SetAccuracy(self, accuracy: Accuracy) -> None:
        self._inner.set_accuracy(accuracy.error, accuracy.norm, accuracy.relative)

    def Operations(self) -> list[Operator]:
        return [Operator(operation) for operation in self._inner.operations()]

    def AddOperation(self, operation: Operator | str, parameters: Mapping[str, str]) -> int:
        if isinstance(operation, str):
            return self._inner.add_operation_string(operation, parameters)
        return self._inner.add_operation(operation._inner, parameters)

    def RemoveOperations(self) -> None:
        self._inner.remove_operations()

    def StoreStatsOnly(self, mode: bool) -> None:
        self._inner.store_stats_only(mode)
