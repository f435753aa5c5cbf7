"""The few calls to CUDA's driver and to HIP that foreign arrays need, beyond what libpaso does.

Neither library is loaded here: a program that has memory on a GPU has loaded one already.
"""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import Structure, byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import NamedTuple

from paso._errors import InvalidError, StorageError

# Both vendors give these attributes of a pointer the same numbers.
_CONTEXT = 1
_DEVICE_ORDINAL = 9

_CUDA_HOST_MEMORY = 1
_CUDA_UNIFIED_MEMORY = 4
_HIP_INFER_DIRECTION = 4

_primary_contexts: dict[int, c_void_p] = {}


class Rows(NamedTuple):
    """Rows in memory, each so many bytes after the last."""

    address: int
    pitch: int


class _CudaSide(Structure):
    _fields_ = (
        ("x", c_size_t),
        ("y", c_size_t),
        ("memory_type", c_uint),
        ("host", c_void_p),
        ("device", c_void_p),
        ("array", c_void_p),
        ("pitch", c_size_t),
    )


class _CudaCopy(Structure):
    """CUDA_MEMCPY2D."""

    _fields_ = (("source", _CudaSide), ("target", _CudaSide), ("width", c_size_t), ("height", c_size_t))


class Cuda:
    """The card that has some memory."""

    def __init__(self, library: ctypes.CDLL, ordinal: int, address: int) -> None:
        self._library = library
        self._ordinal = ordinal
        self._address = address

    def _call(self, name: str, *arguments: object) -> None:
        code = self._library[name](*arguments)
        if code:
            text = c_char_p()
            self._library.cuGetErrorString(code, byref(text))
            raise StorageError(f"cuda:{self._ordinal}: {name}: {(text.value or b'error %d' % code).decode()}")

    @contextmanager
    def current(self) -> Iterator[None]:
        """Lets this thread make the calls below."""
        context = c_void_p()
        self._library.cuPointerGetAttribute(byref(context), _CONTEXT, c_void_p(self._address))
        before = c_void_p()
        self._call("cuCtxGetCurrent", byref(before))
        self._call("cuCtxSetCurrent", context or self._primary_context())  # Memory from a pool has no context.
        try:
            yield
        finally:
            self._library.cuCtxSetCurrent(before)

    def _primary_context(self) -> c_void_p:
        """It is kept for as long as the process lives, as libpaso keeps it."""
        if self._ordinal not in _primary_contexts:
            device = c_int()
            context = c_void_p()
            self._call("cuDeviceGet", byref(device), self._ordinal)
            self._call("cuDevicePrimaryCtxRetain", byref(context), device)
            _primary_contexts[self._ordinal] = context
        return _primary_contexts[self._ordinal]

    def synchronize(self, stream: int | None) -> None:
        """Waits for all work on the card, and for a stream, which may be another card's."""
        if stream is not None:
            self._call("cuStreamSynchronize", c_void_p(stream))
        self._call("cuCtxSynchronize")

    def copy(self, host: Rows, device: Rows, width: int, height: int, to_device: bool) -> None:
        on_host = _CudaSide(memory_type=_CUDA_HOST_MEMORY, host=host.address, pitch=host.pitch)
        on_device = _CudaSide(memory_type=_CUDA_UNIFIED_MEMORY, device=device.address, pitch=device.pitch)
        source, target = (on_host, on_device) if to_device else (on_device, on_host)
        self._call("cuMemcpy2DUnaligned_v2", byref(_CudaCopy(source, target, width, height)))


class Hip:
    """Is Cuda for AMD's cards."""

    def __init__(self, library: ctypes.CDLL, ordinal: int) -> None:
        self._library = library
        self._ordinal = ordinal

    def _call(self, name: str, *arguments: object) -> None:
        code = self._library[name](*arguments)
        if code:
            explain = self._library["hipGetErrorString"]
            explain.restype = c_char_p
            raise StorageError(f"hip:{self._ordinal}: {name}: {explain(code).decode()}")

    @contextmanager
    def current(self) -> Iterator[None]:
        before = c_int()
        self._call("hipGetDevice", byref(before))
        self._call("hipSetDevice", self._ordinal)
        try:
            yield
        finally:
            self._library.hipSetDevice(before)

    def synchronize(self, stream: int | None) -> None:
        # 1 and 2 name default streams, for which waiting for the card is enough.
        if stream is not None and stream > 2:
            self._call("hipStreamSynchronize", c_void_p(stream))
        self._call("hipDeviceSynchronize")

    def copy(self, host: Rows, device: Rows, width: int, height: int, to_device: bool) -> None:
        source, target = (host, device) if to_device else (device, host)
        self._call(
            "hipMemcpy2D",
            c_void_p(target.address),
            c_size_t(target.pitch),
            c_void_p(source.address),
            c_size_t(source.pitch),
            c_size_t(width),
            c_size_t(height),
            _HIP_INFER_DIRECTION,
        )


_libraries: dict[str, ctypes.CDLL] = {}


def _loaded(name: str) -> ctypes.CDLL | None:
    """Finds a library by the start of its file's name, since PyTorch brings its own HIP, and versions differ."""
    if name not in _libraries:
        with open("/proc/self/maps", errors="surrogateescape") as maps:
            paths = {line.split(maxsplit=5)[-1].rstrip("\n") for line in maps if f"/{name}" in line}
        for path in paths:
            with suppress(OSError):
                _libraries[name] = ctypes.CDLL(path, os.RTLD_NOLOAD)
    return _libraries.get(name)


def find_card(address: int) -> Cuda | Hip | None:
    """Returns the card that has allocated or pinned an address."""
    ordinal = c_int()
    cuda = _loaded("libcuda.so")
    if cuda is not None and cuda.cuPointerGetAttribute(byref(ordinal), _DEVICE_ORDINAL, c_void_p(address)) == 0:
        return Cuda(cuda, max(ordinal.value, 0), address)
    hip = _loaded("libamdhip64.so")
    if hip is not None:
        if hip.hipPointerGetAttribute(byref(ordinal), _DEVICE_ORDINAL, c_void_p(address)) == 0:
            return Hip(hip, max(ordinal.value, 0))
        hip.hipGetLastError()  # The program would take it for that of its next kernel.
    return None


def card_of(address: int) -> Cuda | Hip:
    card = find_card(address)
    if card is None:
        raise InvalidError(
            f"the memory at {address:#x} is said to be on a GPU, but neither CUDA nor HIP has allocated it"
        )
    return card
