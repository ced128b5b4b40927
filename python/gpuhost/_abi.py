"""gpuhost/abi.h and library.h, as far as the package uses them."""

import ctypes
import functools
from ctypes import CFUNCTYPE, POINTER, PYFUNCTYPE, Structure
from ctypes import c_char_p as text
from ctypes import c_double as f64
from ctypes import c_int32 as i32
from ctypes import c_int64 as i64
from ctypes import c_uint32 as u32
from ctypes import c_uint64 as u64
from ctypes import c_void_p as pointer
from pathlib import Path
from typing import Any

VERSION = 1
OK, WRONG, SKIP, ERROR, NOT_COMPILED, TOO_MUCH = 0, 1, 2, 3, 4, 5
DEVICE_CPU, DEVICE_CUDA = 1, 2
TF32 = 16
INPUT, OUTPUT, IN_OUT = 1, 2, 3
FILL_DEFAULT, FILL_DRAWN = 0, 9
BUFFER_SPARSE, BUFFER_NON_FINITE, BUFFER_FIXED, BUFFER_CLOBBERED = 1, 2, 4, 16
MAX_RANK = 8
ARRAY_ON_HOST = 1
COMPARE_STATED, COMPARE_ANY_YARDSTICK = 1, 2
WANTS_VERDICT, WANTS_RUN, WANTS_TF32 = 1, 4, 8
PARAM_INTEGER, PARAM_REAL, PARAM_BOOLEAN, PARAM_TEXT = 1, 2, 3, 4
PARAM_SIZE = 1
VARIANT_FAULTY, VARIANT_COMMON_REFERENCE = 1, 16
DRAW_SIGNED = 1


def each(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Sized(Structure):
    """A struct that starts with its own size."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(struct_size=ctypes.sizeof(self), **fields)


class Device(Sized):
    _fields_ = [
        *each(u32, "struct_size kind"),
        ("ordinal", i32),
        ("compute_capability", u32),
        ("name", text),
        ("memory_bytes", u64),
    ]


class BufferSpec(Sized):
    _fields_ = [
        *each(u32, "struct_size role"),
        ("name", text),
        ("count", u64),
        *each(u32, "type space flags fill"),
        *each(f64, "a b"),
        ("data", pointer),
        ("shape", POINTER(u64)),
        *each(u32, "rank reserved"),
        *each(text, "path tensor"),
        ("misalignment", u64),
    ]


class Buffer(Sized):
    _fields_ = [*each(u32, "struct_size type"), ("name", text), ("count", u64), ("data", pointer)]


class Array(Sized):
    _fields_ = [*each(u32, "struct_size flags"), ("data", pointer), ("strides", POINTER(i64))]


class Work(Sized):
    _fields_ = [
        *each(u32, "struct_size flags"),
        *each(u64, "bytes flops items"),
        *each(u32, "flop_type reserved"),
    ]


class Comparison(Sized):
    _fields_ = [
        *each(u32, "struct_size flags"),
        *each(pointer, "result truth yardstick"),
        *each(f64, "multiple ulps relative absolute"),
        *each(u32, "precision terms"),
    ]


def host_struct(function: Any) -> Any:
    class Host(Sized):
        _fields_ = [
            *each(u32, "struct_size abi_version"),
            ("host_data", pointer),
            ("device", POINTER(Device)),
            ("variant", text),
            ("seed", u64),
            ("stream", pointer),
            ("fail", function(i32, pointer, i32, text)),
            ("integer", function(i64, pointer, text)),
            ("real", function(f64, pointer, text)),
            ("text", function(text, pointer, text)),
            ("lend", function(pointer, pointer, POINTER(BufferSpec))),
            *each(pointer, "view copy"),
            ("declare", function(None, pointer, POINTER(Work))),
            *each(pointer, "metric recall remember parallel_for"),
            ("reference", function(pointer, pointer, pointer, text, u32, POINTER(i32))),
            *each(pointer, "result_of convert workspace"),
            ("compare", function(i32, pointer, POINTER(Comparison), POINTER(text))),
            *each(pointer, "tolerance_used expected"),
            *each(u32, "wants reserved"),
            *each(function(i32, pointer, pointer, POINTER(Array)), "store poison"),
            ("uses", function(None, pointer, text, text)),
            ("jitter", function(i32, pointer, POINTER(Array), u32, u64)),
            ("wrong", function(i32, pointer, text, text)),
            ("reads", function(None, pointer, text)),
        ]

    return Host


# On the CPU the GIL is held through the host's own code, so that no thread of a variant's can
# finish its work there, untimed. On a GPU it is released, as a library's callbacks may need it.
HOSTS = {DEVICE_CPU: host_struct(PYFUNCTYPE), DEVICE_CUDA: host_struct(CFUNCTYPE)}


class Param(Sized):
    _fields_ = [
        *each(u32, "struct_size type"),
        *each(text, "name help"),
        *each(i64, "integer_default integer_min integer_max"),
        *each(f64, "real_default real_min real_max"),
        ("text_default", text),
        ("choices", POINTER(text)),
        *each(u32, "choice_count flags"),
    ]


class Tunable(Sized):
    _fields_ = [
        *each(u32, "struct_size type"),
        ("name", text),
        ("integers", POINTER(i64)),
        ("reals", POINTER(f64)),
        ("texts", POINTER(text)),
        *each(u32, "count reserved flags reserved_2"),
    ]


class CallReport(ctypes.Structure):
    """See host/worker/plugin/calls.hpp."""

    _fields_ = [("host_ns", ctypes.c_double), *each(i64, "peak_bytes pooled_bytes orders_itself")]


class Probe(ctypes.Structure):
    """See host/worker/references/probe.hpp."""

    _fields_ = [("kind", i32), ("number", u64), ("factor", i32), ("amplitude", f64)]


Setup = CFUNCTYPE(i32, pointer, pointer, pointer)
Step = CFUNCTYPE(i32, pointer, pointer)
Teardown = CFUNCTYPE(None, pointer, pointer)
Draw = CFUNCTYPE(i32, pointer, pointer, u64, u32)
Loop = CFUNCTYPE(i32, i64, ctypes.c_bool, POINTER(CallReport))
Hook = CFUNCTYPE(i32)
Loader = CFUNCTYPE(pointer, text, POINTER(text))


class Hooks(ctypes.Structure):
    """See host/worker/plugin/calls.hpp."""

    _fields_ = [("loop", Loop), ("forward_pass", Hook), ("dry_run", Hook)]


class Variant(Sized):
    _fields_ = [
        *each(u32, "struct_size device"),
        *each(text, "name summary"),
        ("data", pointer),
        ("setup", Setup),
        *each(Step, "launch verify"),
        ("teardown", Teardown),
        *each(Step, "reset observe"),
        *each(u32, "flags reserved"),
        ("draw", Draw),
        ("collect", Step),
        ("tunables", POINTER(POINTER(Tunable))),
        ("rules", POINTER(text)),
        *each(u32, "tunable_count rule_count"),
    ]


class Plugin(Sized):
    _fields_ = [
        *each(u32, "struct_size abi_version"),
        *each(text, "name summary version"),
        ("variants", POINTER(POINTER(Variant))),
        ("params", POINTER(POINTER(Param))),
        *each(u32, "variant_count param_count"),
        ("sources", POINTER(text)),
        *each(u32, "source_count reserved"),
    ]


PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "gpuhost_attach": (None, i32, i32, Loader),
    "gpuhost_serve_one": (i32,),
    "gpuhost_can_fork": (i32,),
    "gpuhost_forked": (None, i32),
    "gpuhost_set_changed": (None,),
    "gpuhost_remark": (None, pointer, text, text, i64),
    "gpuhost_steering": (text, pointer),
    "gpuhost_report_triton": (None, pointer, text),
    "gpuhost_restart_timeout": (None,),
    "gpuhost_set_hooks": (None, pointer, POINTER(Hooks)),
    "gpuhost_set_compiling": (None, i32),
    "gpuhost_bench": (text, POINTER(Plugin), text, i32),
    "gpuhost_keep": (i32, i32, i32),
    "gpuhost_loading": (text,),
    "gpuhost_set_grading_step": (None, i32),
    "gpuhost_set_held_bytes": (None, u64),
    "gpuhost_report_grade": (None, pointer, text),
    "gpuhost_probe": (POINTER(Probe), pointer),
    "gpuhost_jitter": (f64, POINTER(Probe), POINTER(Array), u32, u64, u64),
    "gpuhost_note_jitter": (None, pointer, f64),
    "gpuhost_read": (text, text),
    "gpuhost_pin": (pointer, pointer, pointer),
    "gpuhost_unpin": (None, pointer),
}


@functools.cache
def library(device: int = DEVICE_CUDA) -> ctypes.CDLL:
    """libgpuhost.so, for calls that run cases on this kind of device: see HOSTS."""
    opener = ctypes.PyDLL if device == DEVICE_CPU else ctypes.CDLL
    opened = opener(str(Path(__file__).with_name("libgpuhost.so")))
    for name, (result, *arguments) in PROTOTYPES.items():
        function = getattr(opened, name)
        function.restype, function.argtypes = result, arguments
    return opened


def encode(words: str) -> bytes:
    return words.encode(errors="backslashreplace")
