"""Memory that a problem's reference fills, and that a solution's process can only read."""

import contextlib
import ctypes
import functools
import mmap
import os
from collections.abc import Sequence
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import replace
from typing import Any

from .._arrays.layout import ALIGNMENT, Layout
from .._process.forks import LIBC

CLOSE_ON_EXEC = 1
# From cuda.h.
PINNED = FILE_DESCRIPTOR = ON_DEVICE = READ = 1
READ_AND_WRITE = 3
NOT_SUPPORTED = 801


class AllocationProperties(ctypes.Structure):
    _fields_ = [
        *((name, c_int) for name in ("type", "handle_types", "location_type", "location")),
        ("windows_data", c_void_p),
        ("flags", c_uint64),
    ]


class DriverError(RuntimeError):
    def __init__(self, call: str, code: int) -> None:
        text = ctypes.c_char_p()
        driver().cuGetErrorString(code, byref(text))
        super().__init__(f"{call}: {(text.value or b'failed').decode()}")
        self.code = code


@functools.cache
def driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: Any) -> None:
    if code := getattr(driver(), name)(*arguments):
        raise DriverError(name, code)


def rounded_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


class Block:
    """It owns its descriptor, which is how another process gets it."""

    def __init__(self, descriptor: int, size: int, gpu: int | None, is_writable: bool) -> None:
        self.descriptor, self.size, self.gpu = descriptor, size, gpu
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(os.close, descriptor)
        if gpu is None:
            access = mmap.ACCESS_WRITE if is_writable else mmap.ACCESS_COPY
            self._pages = mmap.mmap(descriptor, size, access=access)
            self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
            return
        handle, address, length, none = c_uint64(), c_uint64(), c_size_t(size), c_uint64(0)
        call("cuMemImportFromShareableHandle", byref(handle), c_void_p(descriptor), FILE_DESCRIPTOR)
        call("cuMemAddressReserve", byref(address), length, none, none, none)
        call("cuMemMap", address, length, none, handle, none)
        call("cuMemRelease", handle)
        self._cleanup.callback(driver().cuMemAddressFree, address, length)
        self._cleanup.callback(driver().cuMemUnmap, address, length)
        rights = (c_int * 3)(ON_DEVICE, gpu, READ_AND_WRITE if is_writable else READ)
        call("cuMemSetAccess", address, length, rights, c_size_t(1))
        self.address = address.value

    def __del__(self) -> None:
        self._cleanup.close()

    @classmethod
    def allocate(cls, size: int, gpu: int | None) -> "Block":
        """In the host's memory, if the GPU's cannot be shared."""
        try:
            if gpu is not None:
                return cls._on_gpu(size, gpu)
        except DriverError as error:
            if error.code != NOT_SUPPORTED:
                raise
        # Not every build of Python has os.memfd_create.
        descriptor = LIBC.memfd_create(b"gpuhost-reference", CLOSE_ON_EXEC)
        os.ftruncate(descriptor, size)
        return cls(descriptor, size, None, is_writable=True)

    @classmethod
    def _on_gpu(cls, size: int, gpu: int) -> "Block":
        properties = AllocationProperties(PINNED, FILE_DESCRIPTOR, ON_DEVICE, gpu)
        unit, handle, descriptor, none = c_size_t(), c_uint64(), c_int(), c_uint64(0)
        call("cuMemGetAllocationGranularity", byref(unit), byref(properties), 0)
        size = rounded_up(size, unit.value)
        call("cuMemCreate", byref(handle), c_size_t(size), byref(properties), none)
        try:
            call("cuMemExportToShareableHandle", byref(descriptor), handle, FILE_DESCRIPTOR, none)
        finally:
            call("cuMemRelease", handle)
        os.set_inheritable(descriptor.value, False)
        return cls(descriptor.value, size, gpu, is_writable=True)

    def fill(self, arrays: Sequence[Layout]) -> list[Layout]:
        """Copies them in, once their device is idle. The addresses returned are offsets."""
        placed, offset = [], 0
        for array in arrays:
            source, size = array.span().address, bytes_of(array)
            if array.gpu is None and self.gpu is None:
                ctypes.memmove(self.address + offset, source, size)
            elif size:
                call("cuMemcpy", c_uint64(self.address + offset), c_uint64(source), c_size_t(size))
                call("cuCtxSynchronize")
            placed.append(
                replace(array.detached(), address=offset + array.address - source, gpu=self.gpu)
            )
            offset += rounded_up(size, ALIGNMENT)
        return placed

    def found(self, placed: Layout) -> Layout:
        """One of the layouts that fill() returned, at its address in this process."""
        return replace(placed, address=self.address + placed.address, owner=self)


def bytes_of(array: Layout) -> int:
    return array.span().bytes if array.count else 0


def room_for(arrays: Sequence[Layout]) -> int:
    return sum(rounded_up(bytes_of(one), ALIGNMENT) for one in arrays) or ALIGNMENT
