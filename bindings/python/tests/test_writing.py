"""What the writer stores. ADIOS2's module is the judge wherever it can read the type."""

import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import paso

CUBE = np.arange(4 * 5 * 6, dtype=float).reshape(4, 5, 6)


@pytest.fixture
def path(tmp_path):
    return os.fspath(tmp_path / "run.bp")


def write(path, *steps, mode="w", **options):
    with paso.open(path, mode, **options) as run:
        for variables in steps:
            with run.step() as step:
                for name, value in variables.items():
                    step[name] = value


def read_with_adios2(adios2, path, name):
    with adios2.Stream(path, "r") as stream:
        return [stream.read(name) for _ in stream.steps()]


def unaligned(array):
    copy = np.frombuffer(bytearray(array.nbytes + 1), array.dtype, offset=1).reshape(array.shape)
    copy[...] = array
    return copy


LAYOUTS = {
    "contiguous": CUBE,
    "interior": CUBE[1:-1, 1:-1, 1:-1],
    "last corner": CUBE[2:, 3:, 4:],
    "every other plane": CUBE[::2],
    "rows that do not divide planes": CUBE[:, ::2],
    "every other cell": CUBE[..., ::2],
    "column": CUBE[:, 2, 3],
    "new axis": CUBE[:, None, 1:3],
    "reversed": CUBE[::-1, :, :],
    "all reversed": CUBE[::-1, ::-1, ::-1],
    "fortran": np.asfortranarray(CUBE),
    "transposed": CUBE.transpose(1, 0, 2),
    "broadcast rows": np.broadcast_to(CUBE[0, 0], (3, 2, 6)),
    "broadcast number": np.broadcast_to(7.0, (3, 2)),
    "windows": np.lib.stride_tricks.sliding_window_view(CUBE[0, 0], 3),
    "big-endian": CUBE.astype(">f8"),
    "big-endian complex": (CUBE + 1j).astype(">c16").T,
    "unaligned": unaligned(CUBE),
    "unaligned interior": unaligned(CUBE)[:, 1:, 1:],
    "nothing masked": np.ma.array(CUBE, mask=False),
    "list": CUBE.tolist(),
}


@pytest.mark.parametrize("compression", [None, "bzip2"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_in_memory_keeps_its_values(adios2, path, layout, compression):
    data = LAYOUTS[layout]
    write(path, {"T": data}, {"T": np.array(data, order="C")}, {"T": data}, compression=compression)
    assert_array_equal(read_with_adios2(adios2, path, "T"), [data] * 3)
    if not np.iscomplexobj(data):
        with paso.open(path) as run:
            assert (run["T"].min(), run["T"].max()) == (np.min(data), np.max(data))


def test_the_interior_of_an_array_is_not_copied(path):
    with_ghosts = np.ones((1002, 1002))
    with paso.open(path, "w") as run, run.step() as step:
        tracemalloc.start()
        step["T"] = with_ghosts[1:-1, 1:-1]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < with_ghosts.nbytes / 10


@pytest.mark.parametrize("code", "bBhHiIlLqQfdD")
def test_each_type_as_an_array_and_as_a_value(adios2, path, code):
    array = np.arange(5).astype(code)
    write(path, {"array": array, "scalar": array[3], "0-d": np.array(array[4])})
    for name, wanted in (("array", array), ("scalar", 3), ("0-d", 4)):
        [found] = read_with_adios2(adios2, path, name)
        assert found.dtype == array.dtype
        assert_array_equal(found, wanted)


@pytest.mark.parametrize("dtype", [np.complex64, np.longdouble])
def test_what_this_build_of_adios2s_module_cannot_read(path, dtype):
    array = CUBE.astype(dtype) / 3
    write(path, {"array": array, "scalar": array[1, 1, 1]}, compression="zstd")
    with paso.open(path) as run:
        assert run["array"].dtype == run["scalar"].dtype == dtype
        assert_array_equal(run["array"][0], array)
        assert run["scalar"][0] == array[1, 1, 1]


def test_python_values(adios2, path):
    first = {"int": -(2**63), "float": 0.1, "complex": 1 + 2j, "str": "Grüße", "huge": 2**64 - 1, "range": range(3)}
    second = {"int": 7, "float": 2, "complex": 3.5, "str": "", "huge": 1, "range": [4, 5, 6]}
    write(path, first, second)
    for name in first:
        assert_array_equal(read_with_adios2(adios2, path, name), [first[name], second[name]])


def test_bools_read_back_as_bools(path):
    write(path, {"mask": CUBE > 7, "done": False}, {"mask": CUBE > 9, "done": np.True_})
    with paso.open(path) as run:
        assert run["mask"].dtype == run["done"].dtype == bool
        assert_array_equal(run["mask"][:], [CUBE > 7, CUBE > 9])
        assert run["done"][:].tolist() == [False, True]


@pytest.mark.parametrize(("first", "appended"), [(bool, np.uint8), (np.uint8, bool)])
def test_appending_cannot_change_bytes_to_bools_or_back(path, first, appended):
    write(path, {"flags": np.array([0, 200]).astype(first)})
    with pytest.raises(TypeError, match="'flags'.*another type"):
        write(path, {"flags": np.array([0, 200]).astype(appended)}, mode="a")
    write(path, {"flags": np.array([0, 200]).astype(first)}, mode="a")
    with paso.open(path) as run:
        assert_array_equal(run["flags"][:], np.array([[0, 200]] * 2).astype(first))


def test_empty_arrays_and_changing_shapes(path):
    arrays = [np.ones((0, 3)), np.ones((2, 3)), np.ones((4, 0))[::2], np.ones((1, 3))]
    write(path, *({"T": array} for array in arrays))
    with paso.open(path) as run:
        for number, array in enumerate(arrays):
            assert_array_equal(run["T"][number], array)


@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize("order", "<>")
def test_structs_with_padding_nesting_and_subarrays(path, align, order):
    inner = np.dtype([("x", "f4"), ("tag", "u1")], align=align)
    fields = [("id", "i2"), ("grid", "f8", (2, 3)), ("at", inner), ("pair", inner, 2), ("name", "S3"), ("ok", "?")]
    cells = np.zeros(6, np.dtype(fields, align=align).newbyteorder(order))
    cells["id"] = range(6)
    cells["grid"] = CUBE.flat[:36].reshape(6, 2, 3)
    cells["at"]["x"] = 0.5
    cells["pair"]["tag"] = [3, 4]
    cells["name"] = b"ab"
    write(path, {"p": cells[::2]}, {"p": cells[3:]})
    with paso.open(path) as run:
        assert run["p"].dtype == cells.dtype.newbyteorder("=")
        for found, wanted in zip(run["p"][:], (cells[::2], cells[3:]), strict=True):
            assert found.dtype == run["p"].dtype
            for name in ("id", "grid", "at", "name", "ok"):
                assert_array_equal(found[name], wanted[name])
            assert_array_equal(found["pair"]["tag"], wanted["pair"]["tag"])


def test_fields_that_a_view_leaves_out_are_not_stored(path):
    cells = np.array([(1, b"a secret", 2.5)], [("id", "i8"), ("hidden", "S8"), ("x", "f8")])
    write(path, {"p": cells[["x", "id"]]})
    with paso.open(path) as run:
        assert (run["p"][0]["id"], run["p"][0]["x"]) == (1, 2.5)
    with open(os.path.join(path, "data.0"), "rb") as stored:
        assert b"secret" not in stored.read()


REFUSED = [
    (np.ones(3, np.float16), "float16"),
    (np.ones(3, np.clongdouble), "complex256"),
    (np.array([1, None]), "object"),
    (None, "object"),
    ({"a": 1}, "object"),
    (2**70, "object"),
    (np.array(["2020-01-01"], "datetime64[D]"), "datetime64"),
    (np.timedelta64(1, "s"), "timedelta64"),
    (["a", "b"], "U1"),
    (b"raw", "S3"),
    (np.zeros(2, [("id", "i4"), ("when", "datetime64[s]")]), "'when'.*datetime64"),
    (np.zeros((), [("id", "i4")]), "structs only in arrays"),
    (np.ma.array([1.0, 2.0], mask=[False, True]), "masked"),
    (np.ma.array(np.zeros(2, [("x", "f4"), ("y", "f4")]), mask=[(0, 0), (0, 1)]), "masked"),
    ([np.ma.array([1.0, 2.0], mask=[False, True])], "masked"),
    (np.ma.masked, "masked"),
    ([[1], [2, 3]], "differ in length|object"),
    ([2**53 + 1, 0.5], "9007199254740993"),
    ([2**63 + 1, -1], "9223372036854775809"),
]


@pytest.mark.filterwarnings("ignore:Creating an ndarray from ragged")
@pytest.mark.parametrize(("data", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_what_cannot_be_stored_is_refused_and_the_step_goes_on(path, data, words):
    with paso.open(path, "w") as run, run.step() as step:
        with pytest.raises(paso.WrongTypeError, match=f"run.bp: variable 'T': .*({words})"):
            step["T"] = data
        step["T"] = 1.5
    with paso.open(path) as run:
        assert run["T"][0] == 1.5


@pytest.mark.parametrize(
    ("first", "second"),
    [(0, 0.5), (0.5, 2**53 + 1), (1, 2**63), (0.5, "a"), ("a", 0.5), (True, 2), (1.0, 1j), (CUBE, CUBE.astype("f4"))],
)
def test_a_variable_keeps_its_type(path, first, second):
    with pytest.raises(paso.WrongTypeError, match="'T'.*cannot change"):
        write(path, {"T": first}, {"T": second})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"shape": [4]}, "both shape and start"),
        ({"shape": [4], "start": [3]}, "does not lie within"),
        ({"shape": [4], "start": [-1]}, "does not lie within"),
        ({"shape": [4], "start": [0.5]}, "whole numbers"),
        ({"shape": [4], "start": [0, 0]}, "1 axes"),
        ({"shape": [4], "start": [0], "local": True}, "only one of"),
        ({"local": True}, "cannot become a local array"),
        ({"joined_axis": 1}, "joined_axis is 1"),
        ({"axes": ["x", "y"]}, "each of the data's 1 axes"),
        ({"attrs": {"bad": {}}}, "'T/bad'"),
        ({"compression": "zstd"}, "began without compression"),
    ],
)
def test_a_refused_block_changes_nothing(path, options, words):
    with paso.open(path, "w") as run, run.step() as step:
        step.write("T", np.array([1, 2]), shape=[4], start=[0])
        with pytest.raises(paso.Error, match=words):
            step.write("T", np.array([8, 9]), **options)
        step.write("T", np.array([3, 4]), shape=[4], start=[2])
    with paso.open(path) as run:
        assert run["T"][0].tolist() == [1, 2, 3, 4]


def test_blocks_local_and_joined_arrays(adios2, path):
    with paso.open(path, "w") as run:
        for _ in range(2):
            with run.step() as step:
                for start, end in ((0, 1), (1, 1), (1, 4)):
                    step.write("global", CUBE[start:end], shape=CUBE.shape, start=(start, 0, 0))
                    step.write("joined", CUBE[:, start:end], joined_axis=-2)
                step.write("local", CUBE[0], local=True)
                step.write("local", CUBE[1, 1:, 2:], local=True)
                step.write("rank", 7, local=True)
    assert_array_equal(read_with_adios2(adios2, path, "global"), [CUBE] * 2)
    assert_array_equal(read_with_adios2(adios2, path, "joined"), [CUBE[:, :4]] * 2)
    assert_array_equal(read_with_adios2(adios2, path, "rank"), [[7]] * 2)
    with adios2.FileReader(path) as reader:
        assert_array_equal(reader.read("local", block_id=1), CUBE[1, 1:, 2:])


def test_the_later_of_two_writes_wins(adios2, path):
    with paso.open(path, "w") as run, run.step() as step:
        for number in (1, 2):
            step["T"] = CUBE * number
            step["t"] = number
    with paso.open(path) as run:
        assert_array_equal(run["T"][0], CUBE * 2)
        assert run["t"][0] == 2
    # With more threads, ADIOS2 copies overlapping blocks in no fixed order.
    io = adios2.Adios().declare_io("one thread")
    io.set_parameter("Threads", "1")
    with adios2.Stream(io, path, "r") as stream:
        assert_array_equal([stream.read("T") for _ in stream.steps()], [CUBE * 2])


def test_threads_write_the_blocks_of_one_step(path):
    with paso.open(path, "w") as run, run.step() as step, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: step.write("T", CUBE[i : i + 1], shape=CUBE.shape, start=(i, 0, 0)), range(4)))
    with paso.open(path) as run:
        assert_array_equal(run["T"][0], CUBE)


@pytest.mark.parametrize(("compression", "error"), [("bzip2:blockSize100k=2", 0), ("zfp:accuracy=1e-3", 1e-3)])
def test_compression(adios2, path, compression, error):
    smooth = np.sin(np.arange(512 * 512).reshape(512, 512) // 64 / 1000)
    with paso.open(path, "w") as run:
        with run.step() as step:
            with pytest.raises(paso.Error, match="zip9"):
                step.write("T", smooth.astype("f4"), compression="zip9")
            step.write("T", smooth, compression=compression)
        with run.step() as step:
            step["T"] = smooth
    assert os.path.getsize(os.path.join(path, "data.0")) < smooth.nbytes
    assert np.abs(read_with_adios2(adios2, path, "T") - smooth).max() <= error


def test_an_attribute_may_be_an_empty_list(path):
    with paso.open(path, "w") as run:
        run.attrs.update(plain=[], counts=np.zeros(0, "i4"), names=np.array([], str), tags=["a"])
        run.attrs["tags"] = []
    with paso.open(path) as run:
        assert (run.attrs["plain"].shape, run.attrs["counts"].dtype) == ((0,), np.int32)
        assert run.attrs["names"] == run.attrs["tags"] == []


def test_attributes_and_axis_names(adios2, path):
    with paso.open(path, "w") as run:
        run.attrs.update(title="heat", dt=0.5, grid=np.array([4, 5], ">i4")[::-1], tags=("a", "b"))
        with run.step() as step:
            step.write("T", CUBE, axes=("z", "y", "x"), attrs={"unit": "K"})
            step.attrs["dt"] = 2
        with pytest.raises(paso.WrongTypeError, match="'dt'.*cannot change"):
            run.attrs["dt"] = "long"
        assert run.attrs["T/unit"] == "K"
    with adios2.FileReader(path) as reader:
        assert reader.read_attribute("title") == "heat"
        assert reader.read_attribute("dt") == 2.0
        assert reader.read_attribute("grid").tolist() == [5, 4]
        assert reader.read_attribute("tags") == ["a", "b"]
        assert reader.read_attribute("unit", "T") == "K"
        assert reader.read_attribute("paso.axes", "T") == ["z", "y", "x"]
