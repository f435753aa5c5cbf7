"""From the arguments of Stream.write to a variable and its selection."""

import math
from typing import Any

import numpy as np

from paso.adios2._content import array_of
from paso.adios2._failures import refusal
from paso.adios2._geometry import Dims
from paso.adios2._text import type_for
from paso.adios2.io import IO
from paso.adios2.variable import Variable


def define_for(io: IO, name: str, content: Any, shape: Dims, start: Dims, count: Dims) -> Variable:
    """Returns the variable for a name that the script has not defined."""
    stored = io.inquire_variable(name)
    if stored is not None:
        return stored
    if content is None:
        raise refusal(name, "None cannot be written")
    # ADIOS2 makes a global value of a plain number, whatever the shape.
    if isinstance(content, (str, int, float, complex, np.generic)):
        return io.define_variable(name, content)
    cells = content if type(content) is np.ndarray else array_of(content)
    code = type_for(name, cells.dtype)
    if len(shape) or len(start) or len(count) or not cells.shape:
        return io._define(name, code, shape, start, count)
    variable = io._define(name, code, cells.shape, [0] * len(cells.shape), cells.shape)
    variable._content_shape = cells.shape
    return variable


def place(variable: Variable, shape: Dims, start: Dims, count: Dims) -> None:
    """Sets only what has changed, so that the variable's prepared block serves again."""
    if len(shape) and not variable._is_value and list(shape) != variable._shape:
        variable.set_shape(shape)
    if not len(count) and not len(start):
        return
    if list(count) != variable._count:
        variable.set_selection((start, count))
    elif list(start) != variable._start:
        variable._move_box(start)


def place_whole(variable: Variable, content: Any) -> None:
    """Follows an array whose shape has changed. ADIOS2 would cut it short, or read past its end."""
    shape = array_of(content).shape
    if len(shape) != len(variable._shape) and math.prod(shape) == math.prod(variable._shape):
        return
    if len(shape) != len(variable._shape):
        raise refusal(variable._name, f"its shape is {variable._shape}, and cannot become {list(shape)}")
    place(variable, shape, [0] * len(shape), shape)
    variable._content_shape = shape
