"""The host's memory as a DLPack tensor, in the unversioned form that every library takes."""

import ctypes
from ctypes import c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

from .. import _abi as abi
from .layout import Layout

CPU, CUDA = 1, 2
CAPSULE_NAME = b"dltensor"
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class ManagedTensor(ctypes.Structure):
    """DLManagedTensor, and after it the two arrays that it points to."""

    _fields_ = [
        ("data", c_void_p),
        *abi.each(c_int32, "device_type device_id ndim"),
        *abi.each(c_uint8, "code bits"),
        ("lanes", c_uint16),
        *abi.each(ctypes.POINTER(c_int64), "shape strides"),
        ("byte_offset", c_uint64),
        *abi.each(c_void_p, "manager_ctx deleter"),
        *abi.each(c_int64 * abi.MAX_RANK, "own_shape own_strides"),
    ]


class Exported:
    """For one call of a library's from_dlpack. The tensor is written in the pin's own block."""

    def __init__(self, layout: Layout, pin: int) -> None:
        self._pin = pin
        self._device = (CPU, 0) if layout.gpu is None else (CUDA, layout.gpu)
        tensor = ManagedTensor.from_address(pin)
        tensor.data = layout.address
        tensor.device_type, tensor.device_id = self._device
        tensor.code, tensor.bits, tensor.lanes = layout.type.dlpack_code, 8 * layout.type.bytes, 1
        tensor.ndim = rank = len(layout.shape)
        tensor.own_shape[:rank], tensor.own_strides[:rank] = layout.shape, layout.strides
        tensor.shape, tensor.strides = tensor.own_shape, tensor.own_strides
        tensor.deleter = ctypes.cast(abi.library().gpuhost_unpin, c_void_p)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(self, **_: Any) -> Any:
        return new_capsule(self._pin, CAPSULE_NAME, None)
