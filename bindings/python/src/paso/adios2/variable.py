"""Variables."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from paso._native.header import Kind, Type
from paso._native.types import DTYPE_OF_TYPE
from paso.adios2._constants import Accuracy, L2_norm, ShapeID
from paso.adios2._failures import lacking, refusal
from paso.adios2._geometry import LARGEST_EXTENT, Dims, dims_of, lies_within
from paso.adios2._text import NAME_OF_TYPE, variable_entry
from paso.adios2.operator import Operator

if TYPE_CHECKING:
    from paso.adios2._output import Block, Output

_SHAPE_ID_OF_KIND = {
    Kind.GLOBAL_VALUE: ShapeID.GlobalValue,
    Kind.LOCAL_VALUE: ShapeID.LocalValue,
    Kind.GLOBAL_ARRAY: ShapeID.GlobalArray,
    Kind.LOCAL_ARRAY: ShapeID.LocalArray,
    Kind.JOINED_ARRAY: ShapeID.JoinedArray,
}

# ADIOS2 gives the size of a C++ string.
_SIZE_OF_STRING = 32


class Variable:
    """A named value or array, and the part of it that the next put or get covers. An IO makes it."""

    def __init__(
        self, name: str, code: int, kind: int, shape: list[int], start: list[int], count: list[int], is_constant: bool
    ) -> None:
        self._name = name
        self._type = code
        self._dtype = DTYPE_OF_TYPE[code]
        self._kind = kind
        self._is_value = kind in (Kind.GLOBAL_VALUE, Kind.LOCAL_VALUE)
        self._is_constant = is_constant
        self._shape = shape
        self._start = start
        self._count = count
        self._block_id = 0
        self._is_by_block = False
        self._first_step = 0
        self._step_count = 1
        self._operations: list[Operator] = []
        self._accuracy = (0.0, L2_norm, False)
        # The shape of the last array, while Stream.write has been given nothing but whole arrays.
        self._content_shape: tuple[int, ...] | None = None
        # What the last put worked out, which serves until something is set.
        self._prepared: Block | None = None
        self._output: Output | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and self._name == other._name

    def __repr__(self) -> str:
        return f"<paso.adios2.Variable {self._name!r} of {self.type()}>"

    def _refresh(self) -> None:
        """Brings a reader's variable up to the present step."""

    def name(self) -> str:
        return self._name

    def type(self) -> str:
        return NAME_OF_TYPE[self._type]

    def sizeof(self) -> int:
        return _SIZE_OF_STRING if self._type == Type.STRING else self._dtype.itemsize

    def shape_id(self) -> ShapeID:
        return _SHAPE_ID_OF_KIND[self._kind]

    def single_value(self) -> bool:
        return self._is_value

    def shape(self, step: int | None = None) -> list[int]:
        return list(self._shape)

    def start(self) -> list[int]:
        return list(self._start)

    def count(self) -> list[int]:
        return list(self._count)

    def block_id(self) -> int:
        return self._block_id

    def steps(self) -> int:
        """Returns how many steps a reader can select."""
        return 0

    def steps_start(self) -> int:
        return 0

    def selection_size(self) -> int:
        """Returns the number of selected cells, in all selected steps."""
        return math.prod(self.count()) * self._step_count

    def _check_resizable(self) -> None:
        if self._is_value:
            raise refusal(self._name, "it is a single value, which has no shape, start or count")
        if self._is_constant:
            raise refusal(self._name, "it was defined with constant dimensions")

    def set_shape(self, shape: Dims) -> None:
        self._refresh()
        self._check_resizable()
        extents = dims_of(shape)
        if self._kind == Kind.LOCAL_ARRAY or len(extents) != len(self._shape):
            raise refusal(self._name, f"its shape has {len(self._shape)} axes, so it cannot become {extents}")
        self._shape = extents
        self._prepared = None
        self._content_shape = None
        if self._output is not None:
            self._output.note_shape(extents)

    def set_selection(self, selection: Sequence[Dims]) -> None:
        """Selects a box, given as [start, count]."""
        self._refresh()
        self._select_box(*selection)

    def _select_box(self, start: Dims, count: Dims) -> None:
        self._check_resizable()
        first = dims_of(start)
        cells = dims_of(count)
        if self._kind == Kind.GLOBAL_ARRAY and not len(first) == len(cells) == len(self._shape):
            raise refusal(self._name, f"start {first} and count {cells} must have the axes of its shape {self._shape}")
        if first and len(first) != len(cells):
            raise refusal(self._name, f"start {first} and count {cells} differ in length")
        if self._kind == Kind.JOINED_ARRAY and any(first):
            raise refusal(self._name, "the selection of a joined array takes no start")
        self._start = first
        self._count = cells
        self._is_by_block = False
        self._prepared = None
        self._content_shape = None

    def _move_box(self, start: Dims) -> None:
        """Is set_selection with the same count, for a loop over blocks. The next put has nothing to work out."""
        block = self._prepared
        first = dims_of(start)
        can_move = self._kind == Kind.GLOBAL_ARRAY and not self._is_constant and len(first) == len(self._shape)
        if block is not None and block.size and can_move and lies_within(first, self._count, self._shape):
            self._start = first
            self._prepared = block.moved_to(first)
        else:
            self.set_selection((first, self._count))

    def set_block_selection(self, block_id: int) -> None:
        """Selects all that one put wrote."""
        self._refresh()
        (self._block_id,) = dims_of([block_id])
        self._is_by_block = True

    def set_step_selection(self, step_selection: Dims) -> None:
        """Selects [first, count] among the steps that have the variable."""
        self._refresh()
        first, count = dims_of(step_selection)
        if count == 0 or first + count > LARGEST_EXTENT:
            raise refusal(self._name, f"{count} steps from step {first} cannot be selected")
        self._first_step = first
        self._step_count = count

    def set_accuracy(self, error: float, norm: float, relative: bool) -> None:
        self._accuracy = (error, norm, relative)

    def get_accuracy(self) -> Accuracy:
        """Returns the accuracy of what is read, whose error is always 0."""
        _, norm, relative = self._accuracy
        return Accuracy(0.0, norm, relative)

    def add_operation_string(self, name: str, params: Mapping[str, str] | None = None) -> int:
        """Has puts compress with an operator of a kind, such as "zfp". Returns its place in operations()."""
        self._operations.append(Operator(name, name, params or {}))
        self._prepared = None
        return len(self._operations) - 1

    def add_operation(self, operation: Operator, params: Mapping[str, str] | None = None) -> int:
        return self.add_operation_string(operation._kind, {**operation._parameters, **(params or {})})

    def operations(self) -> list[Operator]:
        return list(self._operations)

    def remove_operations(self) -> None:
        self._operations.clear()
        self._prepared = None

    def store_stats_only(self, mode: bool) -> None:
        if mode:
            raise lacking(f"store_stats_only, which variable {self._name!r} asks for")

    def _describe(self) -> dict[str, str]:
        """Returns the entry in available_variables of a variable that a script has defined."""
        return variable_entry(self._type, 0, None, tuple(self._shape), self._is_value)
