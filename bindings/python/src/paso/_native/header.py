"""The constants and structs of paso.h. That of a selection is in selection.py, and those of long lists in lists.py."""

from ctypes import CFUNCTYPE, POINTER, Structure, c_char, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Final

MAX_AXES: Final = 32
NO_TIMEOUT: Final = -1.0
VARIES: Final = 2**64 - 1


# These are not enums, whose members take longer to look up than a call into libpaso takes.
class Status:
    OK: Final = 0
    NOT_READY: Final = 1
    END_OF_STREAM: Final = 2
    WRITER_DIED: Final = 3
    REWOUND: Final = 4
    DAMAGED: Final = 5
    NOT_FOUND: Final = 6
    OUT_OF_RANGE: Final = 7
    UNWRITTEN: Final = 8
    LOCKED: Final = 9
    INVALID: Final = 10
    UNSUPPORTED: Final = 11
    FAILED: Final = 12
    INTERRUPTED: Final = 13


class Mode:
    WRITE: Final = 1
    REPLACE: Final = 2
    APPEND: Final = 3
    READ: Final = 4
    READ_RANDOM_ACCESS: Final = 5


class Type:
    INT8: Final = 1
    INT16: Final = 2
    INT32: Final = 3
    INT64: Final = 4
    UINT8: Final = 5
    UINT16: Final = 6
    UINT32: Final = 7
    UINT64: Final = 8
    FLOAT: Final = 9
    DOUBLE: Final = 10
    LONG_DOUBLE: Final = 11
    FLOAT_COMPLEX: Final = 12
    DOUBLE_COMPLEX: Final = 13
    STRING: Final = 14
    CHAR: Final = 15
    STRUCT: Final = 16


class Kind:
    GLOBAL_VALUE: Final = 1
    LOCAL_VALUE: Final = 2
    GLOBAL_ARRAY: Final = 3
    LOCAL_ARRAY: Final = 4
    JOINED_ARRAY: Final = 5


class Numbering:
    DATASET_STEPS: Final = 0
    VARIABLE_STEPS: Final = 1


class Memory:
    DETECT: Final = 0
    HOST: Final = 1
    DEVICE: Final = 2


class Detail:
    SHAPE_ONLY: Final = 0
    WITH_BOUNDS: Final = 1
    WITH_BLOCKS: Final = 2


class Parameter(Structure):
    _fields_ = (("name", c_char_p), ("value", c_char_p))


class Ranks(Structure):
    _fields_ = (
        ("rank", c_int),
        ("size", c_int),
        ("any_thread", c_int),
        ("group", c_uint64),
        ("send", CFUNCTYPE(c_int, c_uint64, c_int, c_int, c_void_p, c_size_t, POINTER(c_uint64))),
        ("receive", CFUNCTYPE(c_int, c_uint64, c_int, c_int, c_void_p, c_size_t, POINTER(c_uint64))),
        ("test", CFUNCTYPE(c_int, POINTER(c_uint64), POINTER(c_int), POINTER(c_size_t))),
        ("withdraw", CFUNCTYPE(c_int, POINTER(c_uint64), POINTER(c_int), POINTER(c_size_t))),
        ("split", CFUNCTYPE(c_int, c_uint64, c_int, c_int, c_void_p)),
        ("release", CFUNCTYPE(None, c_uint64)),
        ("explain", CFUNCTYPE(None, c_int, c_void_p, c_size_t)),
    )


class Options(Structure):
    _fields_ = (
        ("engine", c_char_p),
        ("parameters", POINTER(Parameter)),
        ("parameter_count", c_size_t),
        ("ranks", POINTER(Ranks)),
        ("column_major", c_int),
        ("lenient", c_int),
    )


class DatasetInfo(Structure):
    _fields_ = (
        ("format", c_char * 16),
        ("steps", c_size_t),
        ("current_step", c_int64),
        ("column_major", c_int),
        ("unfinished", c_int),
    )


class Field(Structure):
    _fields_ = (("name", c_char_p), ("type", c_int), ("offset", c_size_t), ("count", c_size_t))


class Layout(Structure):
    _fields_ = (("name", c_char_p), ("size", c_size_t), ("fields", POINTER(Field)), ("field_count", c_size_t))


class VariableInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int),
        ("kind", c_int),
        ("layout", POINTER(Layout)),
        ("joined_axis", c_size_t),
        ("axes", c_size_t),
        ("shape", c_size_t * MAX_AXES),
    )


class Member(Structure):
    _fields_ = (
        ("path", c_char_p),
        ("first_step", c_size_t),
        ("step_count", c_size_t),
        ("unfinished", c_int),
    )


class Period(Structure):
    _fields_ = (
        ("first_step", c_size_t),
        ("step_count", c_size_t),
        ("damaged", c_int),
        ("blocks", c_size_t),
        ("info", VariableInfo),
    )


class Bounds(Structure):
    _fields_ = (("known", c_int), ("min", c_uint64 * 2), ("max", c_uint64 * 2))


class Attribute(Structure):
    _fields_ = (("name", c_char_p), ("type", c_int), ("is_list", c_int), ("count", c_size_t), ("data", c_void_p))
