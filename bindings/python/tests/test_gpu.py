"""CuPy's and PyTorch's arrays on a real card."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import paso

CUBE = np.arange(6 * 8 * 10, dtype=np.float32).reshape(6, 8, 10)
SPIN_CYCLES = 400_000_000

VIEWS = {
    "whole": lambda a: a,
    "planes": lambda a: a[2:4],
    "interior": lambda a: a[1:-1, 1:-1, 1:-1],
    "strided": lambda a: a[::2, ::3, ::2],
    "column": lambda a: a[:, 2, 3],
    "transposed": lambda a: a.swapaxes(0, 2),
    "one cell": lambda a: a[1:2, 2, 3].reshape(()),
    "empty": lambda a: a[:0],
}


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.upload = self.module.asarray
        self.download = self.module.asnumpy

    def stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def stall(self):
        source = 'extern "C" __global__ void spin(long long n) { long long t = clock64(); while (clock64() - t < n); }'
        self.module.RawKernel(source, "spin")((1,), (1,), (np.int64(SPIN_CYCLES),))


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        if not self.module.cuda.is_available():
            pytest.skip("PyTorch finds no GPU")

    def upload(self, array):
        return self.module.tensor(array, device="cuda")

    def download(self, tensor):
        return tensor.cpu().numpy()

    def stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def stall(self):
        self.module.cuda._sleep(SPIN_CYCLES)


@pytest.fixture(params=[CuPy, Torch])
def library(request):
    return request.param()


@pytest.fixture(params=["cuda interface", "dlpack"])
def lend(request):
    return OnlyDLPack if request.param == "dlpack" else lambda array: array


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.bp"


def write(path, *arrays, **options):
    with paso.open(path, "w", **options) as run:
        for array in arrays:
            with run.step() as step:
                step["T"] = array
    return paso.open(path)["T"]


@pytest.mark.parametrize("view", VIEWS)
def test_gpu_views_are_written_and_filled(library, lend, path, view):
    take = VIEWS[view]
    variable = write(path, lend(take(library.upload(CUBE))))
    assert_array_equal(variable[0], take(CUBE))
    on_card = library.upload(np.full_like(CUBE, -1))
    out = lend(take(on_card))
    assert variable.read(0, out=out) is out
    wanted = np.full_like(CUBE, -1)
    take(wanted)[...] = take(CUBE)
    assert_array_equal(library.download(on_card), wanted)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.int64, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize("compression", [None, "zstd"])
def test_gpu_types(library, lend, path, dtype, compression):
    cells = (CUBE % 3).astype(dtype)
    variable = write(path, lend(library.upload(cells)), compression=compression)
    assert variable.dtype == dtype
    out = library.upload(np.zeros_like(cells))
    variable.read(0, out=lend(out))
    assert_array_equal(library.download(out), cells)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("key", [np.s_[:], np.s_[::2, 1:3, ::3], np.s_[1:, 2, 3, 4], np.s_[-1, ::-1], np.s_[[2, 0], 1]])
def test_gpu_selections(library, path, key, dtype):
    steps = np.stack([CUBE, CUBE + 0.25, CUBE + 0.5])
    out = library.upload(np.zeros(steps[key].shape, dtype))
    write(path, *steps).read(key, out=out)
    assert_array_equal(library.download(out), steps[key])


@pytest.mark.parametrize("view", ["whole", "strided"])
def test_gpu_work_that_is_still_queued_comes_first(library, lend, path, view):
    take = VIEWS[view]
    array = library.upload(CUBE)
    # The first use of a kernel, or of paso, may wait for the card by itself.
    array *= 1
    write(path, array)
    with paso.open(path, "w") as run, run.step() as step, library.stream():
        library.stall()
        array *= 2
        step["T"] = lend(take(array))
    variable = paso.open(path)["T"]
    assert_array_equal(variable[0], take(CUBE * 2))
    with library.stream():
        library.stall()
        array *= 0
        variable.read(0, out=lend(take(array)))
        assert_array_equal(library.download(take(array)), take(CUBE * 2))


def test_gpu_large_array(library, path):
    cells = np.random.default_rng(1).random((4096, 4096))
    variable = write(path, library.upload(cells), library.upload(cells).T)
    out = library.upload(np.zeros((2, *cells.shape)))
    variable.read(out=out)
    assert_array_equal(library.download(out), [cells, cells.T])


@pytest.mark.parametrize("allocator", ["malloc_managed", "malloc_async"])
def test_gpu_cupys_other_memory_and_strides(lend, path, allocator):
    cupy = CuPy().module
    with cupy.cuda.using_allocator(getattr(cupy.cuda, allocator)):
        array = cupy.asarray(CUBE)
    variable = write(path, lend(array), lend(array[::-1, :, ::-1]), lend(cupy.broadcast_to(array[0], CUBE.shape)))
    assert_array_equal(variable[:], [CUBE, CUBE[::-1, :, ::-1], np.broadcast_to(CUBE[0], CUBE.shape)])
    variable.read(0, out=lend(array[::-1]))
    assert_array_equal(array.get(), CUBE[::-1])
    variable.read(0, out=lend(array))
    assert_array_equal(array.get(), CUBE)


def test_gpu_copy_into_pinned_memory_comes_first(path):
    library = Torch()
    pinned = library.module.zeros(CUBE.shape).pin_memory()
    array = library.upload(CUBE)
    with paso.open(path, "w") as run, run.step() as step, library.stream():
        library.stall()
        pinned.copy_(array, non_blocking=True)
        step["T"] = pinned
    assert_array_equal(paso.open(path)["T"][0], CUBE)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_gpu_torchs_special_tensors(path, device):
    torch = Torch().module
    cells = CUBE + 1j * CUBE
    tensor = torch.tensor(cells, device=device)
    assert_array_equal(write(path, tensor.conj())[0], cells.conj())
    assert_array_equal(write(path, tensor.conj().imag)[0], -CUBE)
    for dtype in (torch.float16, torch.bfloat16):
        with pytest.raises(paso.WrongTypeError, match="no type for dtype"):
            write(path, torch.ones(3, dtype=dtype, device=device))
    with pytest.raises(Exception, match="detach"):
        write(path, torch.ones(3, device=device, requires_grad=True))
    out = torch.zeros(CUBE.shape, device=device)
    write(path, CUBE).read(0, out=out)
    assert_array_equal(out.cpu().numpy(), CUBE)
