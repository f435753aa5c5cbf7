"""Scripts that must give the same results with paso.adios2 as with ADIOS2, whichever of them wrote the file."""

import enum
import itertools

import numpy as np
import pytest

import paso
import paso.adios2

DTYPES = ["i1", "i2", "i4", "i8", "u2", "u4", "u8", "f4", "f8", "c16"]


def plain(result):
    """Returns a result in a form that compares with its types and its order."""
    if isinstance(result, (np.ndarray, np.generic)):
        return isinstance(result, np.ndarray), result.dtype.str, result.shape, result.tolist()
    if isinstance(result, dict):
        return [(key, plain(value)) for key, value in result.items()]
    if isinstance(result, (list, tuple)):
        return type(result).__name__, [plain(item) for item in result]
    if isinstance(result, enum.Enum):
        return repr(result), result.value
    return type(result).__name__, result


def outcome(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except (KeyError, ValueError, RuntimeError, TypeError) as error:
        return next(kind for kind in (KeyError, ValueError, RuntimeError, TypeError) if isinstance(error, kind))


def record(script, module, path):
    return [plain(result) for result in script(module, str(path))]


def facts_of(variable):
    calls = "name type sizeof shape_id single_value shape start count steps steps_start block_id selection_size"
    return {call: getattr(variable, call)() for call in calls.split()}


def write_types(adios2, path):
    with adios2.Stream(path, "w") as stream:
        for _ in stream.steps(3):
            step = stream.current_step()
            yield step, stream.loop_index(), stream.step_status()
            for dtype in DTYPES:
                cells = ((np.arange(12).reshape(3, 4) + step) * 8 / 7).astype(dtype)
                stream.write(f"array/{dtype}", cells)
                stream.write_attribute("list", cells[0], f"array/{dtype}")
                stream.write_attribute(f"one/{dtype}", cells[1, 1])
                if dtype != "i1":
                    stream.write(f"value/{dtype}", np.array(cells[1, 1]))
            for name, value in {"int": step, "float": step / 3, "complex": 1j, "text": f"é{step}"}.items():
                stream.write(name, value)
                stream.write_attribute(f"step{step}/{name}", value)
            for name, value in {"ints": [1, step], "floats": [0.5, 1e-9], "complexes": [1j, 2j]}.items():
                stream.write(name, value)
                stream.write_attribute(name, value, name, "::")
            stream.write_attribute("words", ["a", "b c"])
        yield stream.available_variables(), stream.available_attributes()
        yield [facts_of(stream.inquire_variable(name)) for name in stream.available_variables()]


def write_blocks(adios2, path):
    with adios2.Stream(path, "w") as stream:
        for step in range(4):
            yield stream.begin_step(), stream.begin_step()
            for block in range(3):
                cells = np.arange(10.0).reshape(2, 5) + 10 * block + step
                stream.write("global", cells, [6, 5], [2 * block, 0], [2, 5])
                stream.write("local", cells[0, : block + 2].copy(), [], [], [block + 2])
                stream.write("joined", cells, [adios2.JoinedDim, 5], [], [2, 5])
            stream.write("by rank", np.array(step), [adios2.LocalValueDim])
            stream.write("holes", np.array([1, 2, 3, 4]), [9], [3], [2])
            stream.write("growing", np.arange(step + 2.0), [step + 2], [0], [step + 2])
            stream.write("shrinking", np.arange(6.0 - step), [6 - step], [0], [6 - step])
            if step % 2:
                stream.write("odd", np.arange(3) * step)
            stream.end_step()
            yield stream.current_step()


def write_without_steps_and_append(adios2, path):
    for mode in "wa":
        with adios2.Stream(path, mode) as stream:
            stream.write("x", np.arange(4.0) + ord(mode))
            stream.write_attribute(mode, 1.5)
            yield stream.current_step()


def write_no_variable(adios2, path):
    with adios2.Stream(path, "w") as stream:
        stream.write_attribute("unit", "K")
        yield stream.available_variables()


def write_through_engine(adios2, path):
    adios = adios2.Adios()
    io = adios.declare_io("out")
    io.set_engine("BP5")
    io.set_parameters({"StatsLevel": "1", "NumAggregators": "1"})
    yield io.engine_type(), io.parameters(), io.add_transport("File", {"Library": "POSIX"})
    packed = io.define_variable("packed", np.zeros(1), [1000], [0], [1000], True)
    yield packed.add_operation(adios.define_operator("squeeze", "bzip2"), {"blockSize100k": "3"})
    late = io.define_variable("late shape", np.zeros(1, np.int32), [2], [0], [2])
    text = io.define_variable("text")
    io.define_attribute("unit", "K", "packed")
    with io.open(path, adios2.Mode.Write) as engine:
        for step in range(2):
            yield engine.begin_step(), engine.between_step_pairs()
            engine.put(packed, np.arange(1000.0) + step)
            small = np.array([step, 7], np.int32)
            engine.put(late, small, adios2.Mode.Deferred)
            engine.perform_puts()
            small[:] = -1
            engine.put(text, f"step {step}")
            yield outcome(engine.begin_step), outcome(engine.put, packed, "text")
            engine.end_step()
    yield outcome(packed.set_shape, [5]), outcome(text.set_selection, [[0], [1]])
    yield outcome(io.define_variable, "text"), outcome(io.define_attribute, "unit", "C", "packed")
    yield outcome(io.define_attribute, "unit", "K", "absent"), outcome(adios.declare_io, "out")
    yield outcome(io.define_variable, "x", 0.0, [2], [0], [3]), outcome(io.define_variable, "x", np.zeros(1, bool))


def write_through_bindings(adios2, path):
    adios = adios2.bindings.ADIOS()
    io = adios.DeclareIO("out")
    cells = np.arange(6.0)
    variable = io.DefineVariable("x", cells, [12], [0], [6])
    yield io.DefineAttribute("n", np.array(3)).Data(), io.DefineAttribute("s", "text").DataString()
    engine = io.Open(path, adios2.bindings.Mode.Write)
    for start in (0, 6):
        variable.SetSelection([[start], [6]])
        engine.Put(variable, cells, adios2.bindings.Mode.Sync)
    yield engine.Type(), bool(io.InquireVariable("y")), variable.Start(), variable.Type(), io.RemoveVariable("y")
    engine.Close()
    yield bool(engine)


def read_steps(adios2, path):
    with adios2.Stream(path, "r") as stream:
        yield stream.num_steps(), stream.available_variables(), stream.available_attributes()
        for _ in stream.steps():
            yield stream.current_step(), stream.available_variables(), stream.available_attributes()
            for name in stream.available_variables():
                yield name, facts_of(stream.inquire_variable(name))
                yield name, stream.read(name), outcome(stream.minmax, name)
                yield name, stream.all_blocks_info(name)
            for name in stream.available_attributes():
                yield name, stream.read_attribute(name), outcome(stream.read_attribute_string, name)
            yield outcome(stream.read, "absent"), outcome(stream.read_attribute, "absent"), stream.minmax("absent")
        yield stream.step_status(), stream.current_step(), outcome(stream.steps)


def read_at_random(adios2, path):
    with adios2.FileReader(path) as reader:
        yield reader.num_steps(), reader.available_variables(), reader.available_attributes()
        yield outcome(reader.steps), outcome(reader.begin_step)
        for name in reader.available_variables():
            variable = reader.inquire_variable(name)
            last = variable.steps() - 1
            yield name, facts_of(variable), reader.available_attributes(name), reader.available_attributes(name, "::")
            yield name, reader.engine.blocks_info(name, last), outcome(reader.minmax, name, last)
            # For the steps that a variable does not have, ADIOS2 reads past the end of a list.
            if last + 1 == reader.num_steps():
                yield name, reader.all_blocks_info(name), outcome(reader.minmax, name)
            yield name, reader.read(name)
            yield name, reader.read(name, step_selection=[last, 1]), variable.shape(), variable.shape(0)
            if variable.type() != "string":
                yield name, reader.read(name, step_selection=[0, last + 1]), variable.selection_size()
                yield name, outcome(reader.read, name, step_selection=[last, 2])


@pytest.mark.filterwarnings("ignore:.*reaches past the shape")
@pytest.mark.parametrize(
    "write",
    [
        write_types,
        write_blocks,
        write_no_variable,
        write_without_steps_and_append,
        write_through_engine,
        write_through_bindings,
    ],
)
def test_each_writes_and_reads_the_same(adios2, tmp_path, write):
    modules = {"theirs.bp": adios2, "ours.bp": paso.adios2}
    assert record(write, paso.adios2, tmp_path / "ours.bp") == record(write, adios2, tmp_path / "theirs.bp")
    for read in (read_steps, read_at_random):
        expected = record(read, adios2, tmp_path / "theirs.bp")
        for module, name in itertools.product(modules.values(), modules):
            for found, wanted in zip(record(read, module, tmp_path / name), expected, strict=True):
                assert found == wanted, f"{read.__name__} of {name} with {module.__name__}"


def select_in_steps(adios2, path):
    with adios2.Stream(path, "r") as stream:
        for _ in stream.steps(3):
            yield stream.read("global").shape
            yield stream.read("global", [1, 2], [4, 2]), stream.read("global")
            yield stream.read("global", block_id=2), stream.read("local", block_id=1)
            yield stream.read("local", [1], [2], 2), stream.read("by rank", [0], [1])
            yield outcome(stream.read, "local", block_id=3), outcome(stream.read, "joined", [0], [1])
            yield outcome(stream.read, "joined", [-1, 0], [1, 1]), outcome(stream.read, "holes", step_selection=[0, 1])
            buffer = np.full(9, -1)
            stream.read_in_buffer("holes", buffer)
            yield buffer
            yield [outcome(stream.read_in_buffer, "holes", bad) for bad in (np.zeros(9), np.zeros(8, int), 5)]
            later = stream.read("growing", defer_read=True)
            stream.read_complete()
            yield later
            at_end = stream.read("shrinking", defer_read=True)
        yield at_end


def select_at_random(adios2, path):
    with adios2.FileReader(path) as first:
        metadata = first.get_metadata()
    with adios2.FileReader(metadata, path) as reader:
        yield reader.read("global", [1, 1], [2, 3], step_selection=[1, 3])
        yield reader.read("global", block_id=1, step_selection=[2, 1])
        yield reader.read("local", block_id=2, step_selection=[3, 1])
        yield reader.read("odd", step_selection=[1, 1])
        yield reader.read("growing", [0], [5], step_selection=[3, 1])
        yield reader.available_variables()
        reader.io.remove_variable("holes")
        yield list(reader.available_variables())
    adios = adios2.Adios()
    io = adios.declare_io("in")
    with io.open(path, adios2.Mode.ReadRandomAccess) as engine:
        variable = io.inquire_variable("global")
        variable.set_selection([[5, 0], [1, 5]])
        rows = np.zeros((4, 5))
        for step, row in enumerate(rows):
            variable.set_step_selection([step, 1])
            engine.get(variable, row, adios2.Mode.Deferred)
        engine.perform_gets()
        yield rows, outcome(engine.get, variable, np.zeros(5, np.float32)), outcome(engine.get, variable)
    yield outcome(adios2.Stream, path + "x", "r"), outcome(adios2.Stream, path, "q"), outcome(adios2.Adios, "no.xml")


@pytest.mark.parametrize("read", [select_in_steps, select_at_random])
def test_selections_are_the_same(adios2, tmp_path, read):
    path = tmp_path / "run.bp"
    record(write_blocks, adios2, path)
    for found, wanted in zip(record(read, paso.adios2, path), record(read, adios2, path), strict=True):
        assert found == wanted


def test_config_file_sets_engine_parameters_and_operator(adios2, tmp_path):
    config = tmp_path / "adios2.xml"
    config.write_text(
        """<adios-config><io name="out">
        <engine type="BP5"><parameter key="NumAggregators" value="1"/></engine>
        <variable name="x"><operation type="bzip2"><parameter key="blockSize100k" value="2"/></operation></variable>
        </io></adios-config>"""
    )

    def write(module, path):
        io = module.Adios(str(config)).declare_io("out")
        with module.Stream(io, path, "w") as stream:
            stream.write("x", np.ones(100_000))
        yield io.engine_type(), io.parameters()

    assert record(write, paso.adios2, tmp_path / "ours.bp") == record(write, adios2, tmp_path / "theirs.bp")
    assert (tmp_path / "ours.bp" / "data.0").stat().st_size < 10_000
    with adios2.FileReader(str(tmp_path / "ours.bp")) as reader:
        assert reader.read("x").sum() == 100_000


def test_attributes_are_listed_as_they_come_and_go(adios2, tmp_path):
    def script(module, path):
        with module.Stream(path, "w") as stream:
            stream.write("T", 1.5)
            for name in ("T/unit", "T", "T0/unit", "T/long/name", "S/unit"):
                stream.write_attribute(name, name)
                yield stream.available_attributes("T"), stream.available_attributes()
        with module.FileReader(path) as reader:
            io = reader.io
        yield io.available_attributes()
        io.remove_attribute("T/unit")
        yield io.available_attributes()
        io.remove_all_attributes()
        yield io.available_attributes()

    assert record(script, paso.adios2, tmp_path / "ours.bp") == record(script, adios2, tmp_path / "theirs.bp")


def test_a_block_may_reach_past_the_shape(adios2, tmp_path):
    def write_and_read(module, path):
        with module.Stream(path, "w") as stream:
            for name, extent in {"last block": 6, "as large as the shape": 4}.items():
                stream.write(name, np.arange(4.0), [extent], [0], [4])
                stream.write(name, np.arange(4.0) + 10, [extent], [extent - 2], [4])
        with module.FileReader(path) as reader:
            for name in reader.available_variables():
                yield reader.read(name), reader.all_blocks_info(name)

    theirs = record(write_and_read, adios2, tmp_path / "theirs.bp")
    assert record(write_and_read, paso.adios2, tmp_path / "ours.bp") == theirs


def change_arrays_after_their_puts(adios2, path, engine_type, parameters, operator, cells):
    """Puts three blocks, of which the second is small and not deferred, and changes each array afterwards."""
    io = adios2.Adios().declare_io("out")
    io.set_engine(engine_type)
    io.set_parameters(parameters)
    variable = io.define_variable("x", np.zeros(1), [cells], [0], [cells])
    if operator:
        variable.add_operation_string(operator, {})
    deferred = adios2.Mode.Deferred
    blocks = [(0, cells, deferred), (cells, 100, adios2.Mode.Sync), (cells + 100, cells, deferred)]
    arrays = [np.ones(count) for _, count, _ in blocks]
    with io.open(path, adios2.Mode.Write) as engine:
        engine.begin_step()
        for (start, count, mode), array in zip(blocks, arrays, strict=True):
            variable.set_shape([start + count])
            variable.set_selection([[start], [count]])
            engine.put(variable, array, mode)
        for array in arrays:
            array[:] = 2
        engine.end_step()
    with paso.open(path) as run:
        return [(block.start, np.unique(block[...]).tolist()) for block in run["x"].blocks()]


@pytest.mark.parametrize(
    "case",
    [
        ("BP5", {}, None, (1 << 19) - 1),
        ("BP5", {}, None, 1 << 19),
        ("BP5", {"MinDeferredSize": "1Kb"}, "bzip2", 128),
        ("BP5", {"MinDeferredSize": "1Kb"}, None, 128),
        ("BP5", {"MinDeferredSize": "5Mb"}, None, 1 << 19),
        ("BP4", {}, None, 128),
        ("BP4", {}, "bzip2", 128),
        ("FileStream", {}, None, 128),
    ],
)
def test_deferred_arrays_are_read_at_the_same_time(adios2, tmp_path, case):
    theirs = change_arrays_after_their_puts(adios2, str(tmp_path / "theirs.bp"), *case)
    assert change_arrays_after_their_puts(paso.adios2, str(tmp_path / "ours.bp"), *case) == theirs


def read_before_first_step(adios2, path):
    with adios2.Stream(path, "r") as stream:
        yield stream.available_variables(), stream.available_attributes()
        for name in stream.available_variables():
            yield stream.read(name)
        for _ in stream.steps():
            yield [stream.read(name) for name in stream.available_variables()], stream.available_variables()


def select_in_first_step(adios2, path):
    with adios2.Stream(path, "r") as stream:
        for _ in stream.steps():
            if stream.current_step() == 0:
                stream.read("x", [1], [2])
                stream.read("halves", block_id=1)
            for name in ("x", "halves"):
                yield stream.read(name), stream.inquire_variable(name).start()
            yield stream.engine.blocks_info("by rank", stream.current_step())


@pytest.mark.parametrize("read", [read_before_first_step, select_in_first_step])
def test_a_bp4_file_is_read_by_its_own_rules(adios2, tmp_path, read):
    path = str(tmp_path / "run.bp")
    io = adios2.Adios().declare_io("out")
    io.set_engine("BP4")
    with adios2.Stream(io, path, "w") as stream:
        stream.write_attribute("unit", "K")
        for _ in stream.steps(3):
            stream.write("step", stream.current_step())
            stream.write("x", np.arange(4.0) + stream.current_step())
            stream.write("by rank", np.array(7), [adios2.LocalValueDim])
            for start in (0, 2):
                stream.write("halves", np.arange(2.0) + start, [4], [start], [2])
    assert record(read, paso.adios2, path) == record(read, adios2, path)
