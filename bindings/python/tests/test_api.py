"""Holds the package to the names and parameters in docs/api-python.txt. Run as a script, it rewrites that file."""

import enum
import importlib
import inspect
from pathlib import Path

RECORD = Path(__file__).resolve().parents[3] / "docs" / "api-python.txt"
UPDATE = "python bindings/python/tests/test_api.py"
HEADER = f"# The Python package's API. Later releases keep every line, and may add others.\n# Written by: {UPDATE}\n"
PROTOCOLS = {"__array__", "__contains__", "__enter__", "__getitem__", "__iter__", "__len__", "__next__", "__setitem__"}


def function_lines(name, function):
    yield f"{name}()"
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name not in ("self", "cls")]
    for place, parameter in enumerate(parameters):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        how = "keyword" if parameter.kind == parameter.KEYWORD_ONLY else f"argument {place}"
        default = parameter.default.name if isinstance(parameter.default, enum.Enum) else repr(parameter.default)
        yield f"{name}: {how} {parameter.name}" + ("" if parameter.default is parameter.empty else f" = {default}")


def class_lines(name, cls):
    yield f"{name} is a class"
    if issubclass(cls, enum.Enum):
        yield from (f"{name}.{member}" for member in cls.__members__)
        return
    if issubclass(cls, Exception):
        yield from (f"{name} derives from {base.__name__}" for base in cls.__mro__[1:-3])
        return
    own = {member for base in cls.__mro__ if base.__module__.startswith("paso") for member in vars(base)}
    for member in own:
        value = getattr(cls, member)
        # Users construct only ADIOS2's classes. They get paso's own from its functions.
        is_constructor = member == "__init__" and name.startswith("paso.adios2.")
        if member.startswith("_") and not is_constructor:
            if member in PROTOCOLS:
                yield f"{name}.{member}"
        elif inspect.isroutine(value):
            yield from function_lines(f"{name}.{member}", value)
        else:
            yield f"{name}.{member}"


def api_lines():
    for module_name in ("paso", "paso.adios2", "paso.adios2.bindings"):
        module = importlib.import_module(module_name)
        for member in module.__all__:
            name = f"{module_name}.{member}"
            value = getattr(module, member)
            if inspect.isclass(value):
                yield from class_lines(name, value)
            elif inspect.isroutine(value):
                yield from function_lines(name, value)
            else:
                yield name


def recorded_lines():
    return set(RECORD.read_text().removeprefix(HEADER).splitlines())


def test_nothing_that_users_may_rely_on_has_gone_or_changed():
    assert sorted(recorded_lines() - set(api_lines())) == []


def test_all_that_is_public_is_recorded():
    assert sorted(set(api_lines()) - recorded_lines()) == [], f"to promise these for ever, run {UPDATE}"


if __name__ == "__main__":
    RECORD.write_text(HEADER + "".join(f"{line}\n" for line in sorted(set(api_lines()))))
