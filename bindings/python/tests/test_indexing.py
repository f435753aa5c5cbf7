import numpy as np
import pytest

import paso

CELLS = np.arange(5 * 6 * 4 * 7, dtype=np.int32).reshape(5, 6, 4, 7)


@pytest.fixture(scope="module")
def run(tmp_path_factory, adios2, write_with_adios2):
    path = tmp_path_factory.mktemp("indexing") / "run.bp"
    steps = []
    for number, cells in enumerate(CELLS):
        steps.append({"all": cells, "gaps": cells, "value": cells[0, 0, 0], "text": f"step {number}"})
        if number % 2:
            steps[-1].pop("gaps")
    write_with_adios2(path, steps, blocks=3)
    with paso.open(path) as run:
        yield run


@pytest.fixture(scope="module")
def local(tmp_path_factory, adios2):
    path = tmp_path_factory.mktemp("indexing") / "local.bp"
    with adios2.Stream(str(path), "w") as stream:
        for step in stream.steps(len(CELLS)):
            for block in CELLS[step.current_step()]:
                stream.write("local", block, [], [], list(block.shape))
    return paso.open(path)["local"]


def random_slice(random, extent):
    def bound():
        return None if random.random() < 0.4 else int(random.integers(-extent - 2, extent + 3))

    return slice(bound(), bound(), [None, None, 1, 2, 3, -1, -2, 9][random.integers(8)])


def random_key(random, shape):
    """Returns any of NumPy's keys, and now and then a wrong one."""
    items = []
    axis = 0
    points = int(random.integers(0, 4))
    while axis < len(shape) and random.random() < 0.9:
        extent = shape[axis]
        choice = random.integers(14)
        axis += 1
        if choice < 3:
            items.append([int, np.int8, np.array][choice](random.integers(-extent - 1, extent + 1)))
        elif choice < 8:
            items.append(random_slice(random, extent))
        elif choice == 8:
            items.append(random.integers(-extent, extent, points).tolist())
        elif choice == 9:
            items.append(random.integers(0, extent, (2, 1)).astype(np.uint16))
        elif choice == 10:
            mask = random.random(shape[axis - 1 : axis + random.integers(2)]) < 0.5
            items.append(mask)
            axis += mask.ndim - 1
        elif choice == 11:
            items.append(...)
            axis += int(random.integers(-1, 2))
        else:
            items.append([None, None, None, True, False][random.integers(5)])
            axis -= 1
    return items[0] if len(items) == 1 and random.random() < 0.5 else tuple(items)


def assert_same(got, want, key):
    assert type(got) is type(want), key
    assert np.shape(got) == np.shape(want), key
    assert getattr(got, "dtype", None) == getattr(want, "dtype", None), key
    assert np.array_equal(got, want), key


def assert_indexes_like(variable, cells, keys=1500):
    assert variable.shape == cells.shape
    random = np.random.default_rng(16)
    for _ in range(keys):
        key = random_key(random, cells.shape)
        try:
            want = cells[key]
        except IndexError:
            with pytest.raises(IndexError):
                variable[key]
        else:
            assert_same(variable[key], want, key)


def test_array(run):
    assert_indexes_like(run["all"], CELLS, keys=4000)


def test_array_that_some_steps_lack(run):
    assert_indexes_like(run["gaps"], CELLS[::2])


def test_array_of_one_step(run):
    assert_indexes_like(run.steps[3]["all"], CELLS[3])


def test_block(run):
    assert_indexes_like(run["all"].blocks(2)[1], CELLS[2, 2:4])


def test_local_array(local):
    assert_indexes_like(local, CELLS)


def test_values(run):
    assert_indexes_like(run["value"], CELLS[:, 0, 0, 0], keys=300)
    assert_indexes_like(run["text"], np.array([f"step {number}" for number in range(5)], object), keys=300)


@pytest.mark.parametrize("key", [(), ..., None, True, (..., None)])
def test_single_value(run, key):
    assert_same(run.steps[1]["value"][key], np.array(CELLS[1, 0, 0, 0])[key], key)
    assert_same(run.steps[1]["text"][key], np.array("step 1", object)[key], key)


def test_outer_indexing(run):
    random = np.random.default_rng(16)
    for _ in range(500):
        key = [
            [int(random.integers(extent)), random_slice(random, extent), random.integers(-extent, extent, 3)][
                random.integers(3)
            ]
            for extent in CELLS.shape
        ]
        want = CELLS
        for axis in reversed(range(CELLS.ndim)):
            want = want[(slice(None),) * axis + (key[axis],)]
        assert_same(run["all"].oindex[tuple(key)], want, key)


def test_out(run):
    random = np.random.default_rng(16)
    for _ in range(300):
        key = tuple(random_slice(random, extent) for extent in CELLS.shape)
        want = CELLS[key]
        for out in (np.empty(want.shape, np.int32), np.empty(want.shape, np.int32, "F"), np.empty(want.shape)):
            assert run["all"].read(key, out=out) is out
            assert np.array_equal(out, want)


def test_wrong_out(run):
    with pytest.raises(ValueError, match=r"out has shape \(7, 4\), but the selection has \(4, 7\)"):
        run["all"].read((0, 0), out=np.empty((7, 4), np.int32))
    with pytest.raises(TypeError, match="cannot take int32"):
        run["all"].read((0, 0), out=np.empty((4, 7), bool))
    with pytest.raises(TypeError, match="writable"):
        run["all"].read((0, 0), out=np.broadcast_to(np.int32(0), (4, 7)))


@pytest.mark.parametrize(
    ("key", "error", "words"),
    [
        ((0, 6), IndexError, "index 6 is out of bounds for axis 1 with size 6"),
        (2**70, IndexError, "out of bounds for axis 0"),
        (1.0, IndexError, "not 1.0"),
        ((0, 0, 0, 0, 0), IndexError, "it has 4 axes, but 5 were indexed"),
        (np.ones(4, bool), IndexError, "a mask of shape"),
        (([0, 1], [0, 1, 2]), IndexError, "broadcast"),
        (slice(0, 1, 0), ValueError, "step cannot be zero"),
        (slice(0.5), TypeError, "slice indices"),
    ],
)
def test_wrong_keys(run, key, error, words):
    with pytest.raises(error, match=f"run.bp: variable 'all': .*{words}") as raised:
        run["all"][key]
    assert isinstance(raised.value, paso.Error)


def test_scattered_points_of_a_large_array(tmp_path, write_with_adios2):
    cells = np.arange(1000 * 700.0).reshape(1, 1000, 700)
    variable = paso.open(write_with_adios2(tmp_path / "a.bp", [{"a": cells[0]}], blocks=4))["a"]
    random = np.random.default_rng(16)
    for points in (3, 50, 5000):
        key = (0, random.integers(1000, size=points), random.integers(700, size=points))
        assert_same(variable[key], cells[key], points)
