"""paso_read_config."""

import os
from ctypes import POINTER, Structure, byref, c_char_p, c_size_t
from typing import NamedTuple

from paso._native.header import Parameter
from paso._native.library import check, decode, encode, lib

_PARAMETERS = (("parameters", POINTER(Parameter)), ("parameter_count", c_size_t))
_WARNINGS = (("warnings", POINTER(c_char_p)), ("warning_count", c_size_t))


class _Operation(Structure):
    """paso_operation, and paso_named_operator, which has the same fields."""

    _fields_ = (("name", c_char_p), ("operator_name", c_char_p), *_PARAMETERS)


class _Transport(Structure):
    _fields_ = (("type", c_char_p), *_PARAMETERS)


class _IOConfig(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("engine", c_char_p),
        *_PARAMETERS,
        ("operations", POINTER(_Operation)),
        ("operation_count", c_size_t),
        ("transports", POINTER(_Transport)),
        ("transport_count", c_size_t),
        *_WARNINGS,
    )


class _Config(Structure):
    _fields_ = (
        ("ios", POINTER(_IOConfig)),
        ("io_count", c_size_t),
        ("operators", POINTER(_Operation)),
        ("operator_count", c_size_t),
        *_WARNINGS,
    )


class Operation(NamedTuple):
    """An operator with the name of its variable, or with the name under which the file defines it."""

    name: str
    operator: str
    parameters: dict[str, str]


class IOConfig(NamedTuple):
    engine: str | None
    parameters: dict[str, str]
    operations: list[Operation]
    transports: list[tuple[str, dict[str, str]]]
    warnings: list[str]


class Config(NamedTuple):
    ios: dict[str, IOConfig]
    operators: list[Operation]
    warnings: list[str]


def read_config(path: str) -> Config:
    found = POINTER(_Config)()
    try:
        check(lib.paso_read_config(encode(decode(os.fsencode(path))), byref(found)), path)
        config = found[0]
        return Config(
            ios={decode(io.name): _io_of(io) for io in config.ios[: config.io_count]},
            operators=[_operation_of(operator) for operator in config.operators[: config.operator_count]],
            warnings=_warnings_of(config),
        )
    finally:
        lib.paso_free(found)


def _io_of(io: _IOConfig) -> IOConfig:
    return IOConfig(
        engine=decode(io.engine) if io.engine else None,
        parameters=_parameters_of(io),
        operations=[_operation_of(operation) for operation in io.operations[: io.operation_count]],
        transports=[(decode(each.type), _parameters_of(each)) for each in io.transports[: io.transport_count]],
        warnings=_warnings_of(io),
    )


def _operation_of(operation: _Operation) -> Operation:
    return Operation(decode(operation.name), decode(operation.operator_name), _parameters_of(operation))


def _parameters_of(owner: _IOConfig | _Operation | _Transport) -> dict[str, str]:
    return {decode(pair.name): decode(pair.value) for pair in owner.parameters[: owner.parameter_count]}


def _warnings_of(owner: _IOConfig | _Config) -> list[str]:
    return [decode(warning) for warning in owner.warnings[: owner.warning_count]]
