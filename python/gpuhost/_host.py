"""The host's services for one case."""

import ctypes
import json
import os
from dataclasses import dataclass, replace
from typing import Any

from . import _abi as abi
from ._arrays.layout import ELEMENT_TYPES, ElementType, Layout, packed_strides
from ._arrays.library import Library, Place
from ._errors import HostFailed, Refused, Wrong
from ._problem import Parameter, Value, Work

FLOP_TYPES = {
    "f64": ELEMENT_TYPES["float64"].code,
    "f32": ELEMENT_TYPES["float32"].code,
    "tf32": abi.TF32,
    "f16": ELEMENT_TYPES["float16"].code,
    "bf16": ELEMENT_TYPES["bfloat16"].code,
    "fp8": ELEMENT_TYPES["float8_e4m3fn"].code,
    "int8": ELEMENT_TYPES["int8"].code,
}


@dataclass(frozen=True)
class Buffer:
    name: str
    handle: int
    like: Layout  # the array that it holds, with an address from the buffer's start

    @property
    def layout(self) -> Layout:
        """Where it is now, since the host may move an input from one draw to the next."""
        start = abi.Buffer.from_address(self.handle).data or 0
        return replace(self.like, address=start + self.like.address)


def array_at(layout: Layout) -> abi.Array:
    array = abi.Array(flags=abi.ARRAY_ON_HOST if layout.gpu is None else 0, data=layout.address)
    if not layout.is_packed:
        array.strides = (ctypes.c_int64 * len(layout.strides))(*layout.strides)
    return array


class Host:
    def __init__(self, address: int) -> None:
        self._address = address
        device = abi.HOSTS[abi.DEVICE_CPU].from_address(address).device.contents
        self._host = abi.HOSTS[device.kind].from_address(address)
        gpu = device.ordinal if device.kind == abi.DEVICE_CUDA else None
        self.place = Place(gpu, self._host.stream or 0, device.memory_bytes)
        self.seed: int = self._host.seed

    def fail(self, status: int, reason: str) -> int:
        if status == abi.WRONG:
            return int(self._host.wrong(self._address, abi.encode(reason), None))
        return int(self._host.fail(self._address, status, abi.encode(reason)))

    def value(self, name: str, parameter: Parameter) -> Value:
        key = abi.encode(name)
        if isinstance(parameter.default, int):
            whole = int(self._host.integer(self._address, key))
            return bool(whole) if isinstance(parameter.default, bool) else whole
        if isinstance(parameter.default, float):
            return float(self._host.real(self._address, key))
        return str(self._host.text(self._address, key).decode())

    def uses(self, name: str, version: str) -> None:
        self._host.uses(self._address, abi.encode(name), abi.encode(version))

    def reads(self, path: str) -> None:
        self._host.reads(self._address, os.fsencode(path))

    def remark(self, fell_back: str, other_layout: str, saved_bytes: int | None) -> None:
        texts = map(abi.encode, (fell_back, other_layout))
        abi.library().gpuhost_remark(
            self._address, *texts, -1 if saved_bytes is None else saved_bytes
        )

    def steering(self) -> Any:
        return json.loads(abi.library().gpuhost_steering(self._address))

    def report_triton(self, report: dict[str, Any]) -> None:
        text = abi.encode(json.dumps(report, ensure_ascii=False))
        abi.library().gpuhost_report_triton(self._address, text)

    def report_grade(self, grade: dict[str, Any]) -> None:
        text = abi.encode(json.dumps(grade, ensure_ascii=False))
        abi.library().gpuhost_report_grade(self._address, text)

    def declare(self, work: Work) -> None:
        if not isinstance(work, Work) or min(work.bytes, work.flops, work.items) < 0:
            raise Refused(f"work returned {work!r}, and not a gpuhost.Work of counts")
        if work.flop_type is not None and work.flop_type not in FLOP_TYPES:
            raise Refused(f"flop_type is {work.flop_type!r}; choose from {', '.join(FLOP_TYPES)}")
        counts = {name: int(getattr(work, name)) for name in ("bytes", "flops", "items")}
        flop_type = FLOP_TYPES.get(work.flop_type or "", 0)
        self._host.declare(self._address, abi.Work(**counts, flop_type=flop_type))

    def lend(
        self, name: str, role: int, like: Layout, flags: int = 0, misalignment: int = 0
    ) -> Buffer:
        """An input keeps the strides of `like`, and an output is packed."""
        if role == abi.OUTPUT:
            like = replace(like, strides=packed_strides(like.shape))
        span = like.span().in_parts()
        spec = abi.BufferSpec(
            role=role,
            name=abi.encode(name),
            count=span.count,
            type=span.type.code,
            flags=abi.BUFFER_NON_FINITE | flags,
            fill=abi.FILL_DEFAULT if role == abi.OUTPUT else abi.FILL_DRAWN,
            shape=(ctypes.c_uint64 * len(span.shape))(*span.shape),
            rank=len(span.shape),
            misalignment=misalignment,
        )
        handle = self._host.lend(self._address, spec)
        if not handle:
            raise HostFailed
        offset = like.address - span.address
        return Buffer(
            name, handle, Layout(like.type, like.shape, like.strides, offset, self.place.gpu)
        )

    def view(self, buffer: Buffer, library: Library) -> Any:
        return library.view(buffer.layout, abi.library().gpuhost_pin(self._address, buffer.handle))

    def _pass_array(self, service: Any, handle: int, layout: Layout) -> None:
        if service(self._address, handle, array_at(layout.in_parts())) != abi.OK:
            raise HostFailed

    def store(self, handle: int, layout: Layout) -> None:
        if layout.gpu not in (None, self.place.gpu):
            raise Refused(f"an array is on GPU {layout.gpu}, and the case on {self.place.device}")
        self._pass_array(self._host.store, handle, layout)

    def poison(self, buffer: Buffer, layout: Layout) -> None:
        self._pass_array(self._host.poison, buffer.handle, layout)

    def wants(self, flag: int) -> bool:
        return bool(self._host.wants & flag)

    def jitter(self, layout: Layout) -> None:
        """The array has no gaps."""
        span = layout.span().in_parts()
        if self._host.jitter(self._address, array_at(span), span.type.code, span.count) != abi.OK:
            raise HostFailed

    def probe(self) -> tuple[Any, ...]:
        """The fields of the abi.Probe that says how to jitter this run's arrays elsewhere."""
        probe = abi.library().gpuhost_probe(self._address).contents
        return probe.kind, probe.number, probe.factor, probe.amplitude

    def note_jitter(self, jitter: float) -> None:
        abi.library().gpuhost_note_jitter(self._address, jitter)

    def reference(self, result: Buffer, key: str, kind: ElementType) -> tuple[int, bool]:
        """Its handle, and whether it is still to be filled."""
        is_new = ctypes.c_int32()
        handle = self._host.reference(self._address, result.handle, key.encode(), kind.code, is_new)
        if not handle:
            raise HostFailed
        return handle, bool(is_new.value)

    def compare(self, comparison: abi.Comparison) -> None:
        status = self._host.compare(self._address, comparison, None)
        if status == abi.WRONG:
            raise Wrong  # the host knows why
        if status != abi.OK:
            raise HostFailed
