"""Other libraries' arrays, by __cuda_array_interface__ or DLPack."""

import math
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from paso._errors import InvalidError, UnsupportedError, WrongTypeError
from paso._native import dlpack, gpu
from paso._native.dlpack import Device
from paso._native.types import Array, DType

_NEWEST_CUDA_INTERFACE = 3
_LARGEST_PITCH = 2**31 - 1

# What __dlpack__ is told to order its pending work before: the default stream of each vendor.
_STREAM_OF_DEVICE = {
    Device.CPU: None,
    Device.CUDA_HOST: None,
    Device.ROCM_HOST: None,
    Device.CUDA: 1,
    Device.CUDA_MANAGED: 1,
    Device.ROCM: 0,
}


def _c_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class DeviceArray(NamedTuple):
    """Cells in a GPU's memory, of which there is at least one. Each method returns with its work finished."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: DType
    stream: int | None
    owner: object

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def is_plain(self, dtype: DType) -> bool:
        """Reports whether these are numbers of a dtype, aligned and in C's order, which libpaso moves by itself."""
        in_c_order = zip(self.shape, self.strides, _c_strides(self.shape, dtype.itemsize), strict=True)
        is_contiguous = all(extent == 1 or stride == wanted for extent, stride, wanted in in_c_order)
        return is_contiguous and self.dtype == dtype and not dtype.names and self.address % dtype.itemsize == 0

    def synchronize(self) -> None:
        """Waits for the work that was queued on the cells."""
        card = gpu.card_of(self.address)
        with card.current():
            card.synchronize(self.stream)

    def to_host(self) -> Array:
        packed, view = self._host_twin()
        self._copy(packed, to_device=False)
        return np.broadcast_to(view, self.shape)

    def fill_from(self, cells: Array) -> None:
        """Leaves alone the memory between the cells."""
        packed, view = self._host_twin()
        view[...] = cells
        self._copy(packed, to_device=True)

    def _axes_in_memory(self) -> list[int]:
        """Returns the axes from the slowest to the fastest."""
        return sorted(range(len(self.shape)), key=lambda axis: -abs(self.strides[axis]))

    def _host_twin(self) -> tuple[Array, Array]:
        """Returns room for the cells in the order of their addresses, and a view of that with this array's axes."""
        order = self._axes_in_memory()
        packed = np.zeros([self.shape[axis] if self.strides[axis] else 1 for axis in order], self.dtype)
        directions: list[Any] = [slice(None, None, -1 if stride < 0 else 1) for stride in self.strides]
        return packed, packed.transpose([order.index(axis) for axis in range(len(order))])[(*directions, ...)]

    def _copy(self, packed: Array, to_device: bool) -> None:
        """Moves runs of adjacent cells. One call takes a run for each index of the longest axis that is left."""
        lowest = self.address + sum(
            min(stride, 0) * (n - 1) for n, stride in zip(self.shape, self.strides, strict=True)
        )
        device_strides = [abs(self.strides[axis]) for axis in self._axes_in_memory()]
        axes = [axis for axis in zip(packed.shape, packed.strides, device_strides, strict=True) if axis[0] > 1]
        width = self.dtype.itemsize
        while axes and axes[-1][2] == width and width * axes[-1][0] <= _LARGEST_PITCH:
            width *= axes.pop()[0]
        pitched = [axis for axis in axes if width <= axis[2] and max(axis[1:]) <= _LARGEST_PITCH]
        height, host_pitch, device_pitch = max(pitched, default=(1, width, width))
        if pitched:
            axes.remove(max(pitched))
        card = gpu.card_of(self.address)
        with card.current():
            card.synchronize(self.stream)
            for index in np.ndindex(*[axis[0] for axis in axes]):
                host = packed.ctypes.data + sum(place * axis[1] for place, axis in zip(index, axes, strict=True))
                device = lowest + sum(place * axis[2] for place, axis in zip(index, axes, strict=True))
                card.copy(gpu.Rows(host, host_pitch), gpu.Rows(device, device_pitch), width, height, to_device)
            card.synchronize(None)  # A copy from pageable memory may return before it has arrived.


def borrow(array: Any, to_fill: bool) -> "Array | DeviceArray | None":
    """Returns a view of a foreign array's memory, or None if it has neither protocol. The view keeps the memory."""
    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is None and not hasattr(array, "__dlpack__"):
        return None
    # PyTorch negates and conjugates lazily, and neither protocol can say so.
    for flag, cure in (("is_conj", "resolve_conj"), ("is_neg", "resolve_neg")):
        if hasattr(array, cure) and getattr(array, flag)():
            if to_fill:
                raise WrongTypeError(f"out does not hold the values that it shows: pass out.{cure}()")
            return borrow(getattr(array, cure)(), to_fill)
    view = _by_dlpack(array, to_fill) if interface is None else _by_cuda_interface(array, interface, to_fill)
    if (
        to_fill
        and 0 not in view.shape
        and any(n > 1 and not step for n, step in zip(view.shape, view.strides, strict=True))
    ):
        raise WrongTypeError("out is broadcast, so its cells share their memory")
    return view


def _by_cuda_interface(array: object, interface: dict[str, Any], to_fill: bool) -> "Array | DeviceArray":
    if interface.get("version", 0) > _NEWEST_CUDA_INTERFACE:
        raise UnsupportedError(f"its __cuda_array_interface__ has version {interface['version']}, which paso predates")
    try:
        address, is_read_only = interface["data"]
        shape = tuple(map(int, interface["shape"]))
        dtype = np.dtype(interface["typestr"])
        if dtype.kind == "V" and "descr" in interface:
            dtype = np.lib.format.descr_to_dtype(interface["descr"])
        strides = tuple(map(int, interface.get("strides") or _c_strides(shape, dtype.itemsize)))
    except (KeyError, TypeError, ValueError) as error:
        raise WrongTypeError(f"its __cuda_array_interface__ is malformed: {error!r}") from None
    if len(strides) != len(shape) or min(shape, default=0) < 0 or dtype.hasobject:
        raise WrongTypeError(f"no array has shape {shape}, strides {strides} and dtype {dtype} on a GPU")
    stream = interface.get("stream")
    if stream == 0:
        raise InvalidError("its __cuda_array_interface__ has stream 0, which that protocol forbids as ambiguous")
    if to_fill and is_read_only:
        raise WrongTypeError("out is read-only")
    if interface.get("mask") is not None:
        valid = borrow(interface["mask"], to_fill=False)
        if valid is None or not (valid.to_host() if isinstance(valid, DeviceArray) else valid).all():
            raise WrongTypeError("it has masked cells, and a dataset has no masks")
    if 0 in shape:
        return np.empty(shape, dtype)
    return DeviceArray(address, shape, strides, dtype, stream, array)


def _capsule_of(array: Any, stream: int | None, to_fill: bool) -> object:
    try:
        try:
            return array.__dlpack__(
                stream=stream, max_version=(dlpack.MAJOR_VERSION, 0), copy=False if to_fill else None
            )
        except TypeError:  # as the protocol has it for producers from before DLPack 1
            return array.__dlpack__() if stream is None else array.__dlpack__(stream=stream)
    except BufferError as error:
        raise WrongTypeError(f"the {type(array).__name__} does not lend its memory: {error}") from error


def _by_dlpack(array: Any, to_fill: bool) -> "Array | DeviceArray":
    device = int(array.__dlpack_device__()[0])
    if device not in _STREAM_OF_DEVICE:
        raise UnsupportedError(f"it is on DLPack's device type {device}, and paso knows only CPUs, CUDA and ROCm")
    stream = _STREAM_OF_DEVICE[device]
    tensor = dlpack.Tensor(_capsule_of(array, stream, to_fill))
    if to_fill and not tensor.can_be_filled:
        raise WrongTypeError("out is read-only, or lends only a copy of itself")
    if 0 in tensor.shape:
        return np.empty(tensor.shape, tensor.dtype)
    strides = tensor.strides or _c_strides(tensor.shape, tensor.dtype.itemsize)
    if stream is not None:
        return DeviceArray(tensor.address, tensor.shape, strides, tensor.dtype, None, tensor)
    # A card may still be copying to or from pinned memory.
    card = None if device == Device.CPU else gpu.find_card(tensor.address)
    if card is not None:
        with card.current():
            card.synchronize(None)
    interface = {
        "version": 3,
        "data": (tensor.address, not to_fill),
        "shape": tensor.shape,
        "strides": strides,
        "typestr": tensor.dtype.str,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, tensor=tensor))
