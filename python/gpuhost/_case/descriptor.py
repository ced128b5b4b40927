"""A problem as the host sees any plugin: a descriptor, and callbacks that let nothing escape."""

import contextlib
import ctypes
import math
from collections.abc import Callable, Sequence
from typing import Any

from .. import _abi as abi
from .._errors import HostFailed, Wrong, describe, print_traceback
from .._host import Host
from .._problem import Parameter, Problem, Skip, Variant
from .case import Around, Case
from .judge import Shared


def pointers(kind: Any, structs: Sequence[Any]) -> Any:
    return (ctypes.POINTER(kind) * len(structs))(*map(ctypes.pointer, structs))


def describe_param(name: str, parameter: Parameter) -> abi.Param:
    param = abi.Param(name=abi.encode(name), help=abi.encode(parameter.help))
    default, least, most = parameter.default, parameter.minimum, parameter.maximum
    if isinstance(default, bool):
        param.type, param.integer_default = abi.PARAM_BOOLEAN, default
    elif isinstance(default, int):
        limits = -(1 << 63), (1 << 63) - 1
        if not limits[0] <= default <= limits[1]:
            raise OverflowError(f"the default of {name} does not fit in 64 bits")
        param.type, param.integer_default = abi.PARAM_INTEGER, default
        unstated = 1 if parameter.size else limits[0]
        param.integer_min = unstated if least is None else math.ceil(max(least, limits[0]))
        param.integer_max = limits[1] if most is None else math.floor(min(most, limits[1]))
        param.flags = abi.PARAM_SIZE if parameter.size else 0
    elif isinstance(default, float):
        param.type, param.real_default = abi.PARAM_REAL, default
        param.real_min = -math.inf if least is None else least
        param.real_max = math.inf if most is None else most
    elif isinstance(default, str):
        param.type, param.text_default = abi.PARAM_TEXT, abi.encode(default)
    else:
        param.type, param.choice_count = abi.PARAM_TEXT, len(default)
        param.choices = texts(default)
    return param


def texts(words: Sequence[str]) -> Any:
    return (ctypes.c_char_p * len(words))(*map(abi.encode, words))


def describe_tunable(name: str, keys: Sequence[Any]) -> abi.Tunable:
    tunable = abi.Tunable(name=abi.encode(name), count=len(keys))
    if isinstance(keys[0], str):
        tunable.type, tunable.texts = abi.PARAM_TEXT, texts(keys)
    elif isinstance(keys[0], float):
        tunable.type, tunable.reals = abi.PARAM_REAL, (ctypes.c_double * len(keys))(*keys)
    else:
        tunable.type = abi.PARAM_BOOLEAN if isinstance(keys[0], bool) else abi.PARAM_INTEGER
        tunable.integers = (ctypes.c_int64 * len(keys))(*keys)
    return tunable


def status_for(error: BaseException) -> int:
    """Compilers' errors go by name, since none need be installed."""
    names = {kind.__name__ for kind in type(error).__mro__}
    if "OutOfResources" in names:
        return abi.TOO_MUCH
    refused = names & {
        "CompilationError",
        "PTXASError",
        "CompileException",
        "BackendCompilerFailed",
        "InductorError",
    }
    return abi.NOT_COMPILED if refused else abi.ERROR


class Descriptor:
    """It must outlive the host's use of `plugin`. The host runs one case at a time."""

    def __init__(
        self,
        problem: Problem,
        sources: Sequence[str] = (),
        around_case: Around = contextlib.nullcontext,
        on_error: Callable[[BaseException], None] = print_traceback,
        make_case: Callable[[Host, Problem, Variant], Case] = Case,
    ) -> None:
        self._make_case = make_case
        self._problem, self._around_case, self._on_error = problem, around_case, on_error
        self._shared = Shared()
        self._case: Case | None = None
        self._interrupted = self._in_callback = False
        self._loop = abi.Loop(
            lambda calls, watched, report: self._guard("loop", calls, watched, report[0])
        )
        self._forward_pass = abi.Hook(lambda: self._guard("forward_pass"))
        self._dry_run = abi.Hook(lambda: self._guard("dry_run"))
        params = [describe_param(*item) for item in problem.parameters.items()]
        variants = [self._describe(variant) for variant in problem.variants]
        self.plugin = abi.Plugin(
            abi_version=abi.VERSION,
            name=abi.encode(problem.name),
            summary=abi.encode(problem.summary),
            version=abi.encode(problem.version),
            variants=pointers(abi.Variant, variants),
            params=pointers(abi.Param, params),
            variant_count=len(variants),
            param_count=len(params),
            sources=texts(sources),
            source_count=len(sources),
        )

    def interrupt(self, *_: object) -> None:
        """A handler for SIGINT. Outside a callback's guard, ctypes would swallow the exception."""
        self._interrupted = True
        if self._in_callback:
            self._in_callback = False
            raise KeyboardInterrupt

    @property
    def interrupted(self) -> bool:
        return self._interrupted

    def close(self) -> None:
        """Its callbacks refer to it, so it would hold the problem until cycles are collected."""
        vars(self).clear()

    def _guard(self, step: str, *arguments: Any) -> int:
        """Calls the case's method of that name."""
        assert self._case is not None
        try:
            self._in_callback = True
            if self._interrupted:
                raise KeyboardInterrupt
            getattr(self._case, step)(*arguments)
            self._in_callback = False
            return abi.OK
        except BaseException as error:
            self._in_callback = False
            return self._report(self._case.host, error)

    def _report(self, host: Host, error: BaseException) -> int:
        if isinstance(error, HostFailed):
            return abi.ERROR
        if isinstance(error, Wrong | Skip):
            return host.fail(abi.WRONG if isinstance(error, Wrong) else abi.SKIP, str(error))
        if isinstance(error, KeyboardInterrupt):
            self._interrupted = self._problem.in_callers_process
        self._on_error(error)
        return host.fail(status_for(error), describe(error))

    def _set_up(self, host: int, variant: Variant) -> int:
        self._case = case = self._make_case(Host(host), self._problem, variant)
        status = self._guard("set_up", self._shared, self._around_case)
        if status != abi.OK:
            self._tear_down()
            return status
        forward_pass = self._forward_pass if case.needs_forward_pass else abi.Hook()
        abi.library().gpuhost_set_hooks(host, abi.Hooks(self._loop, forward_pass, self._dry_run))
        return abi.OK

    def _tear_down(self) -> None:
        case, self._case = self._case, None
        if case is not None:
            case.tear_down(is_urgent=self._interrupted)

    def _describe(self, variant: Variant) -> abi.Variant:
        guard = self._guard
        tunables = [describe_tunable(name, list(keys)) for name, keys in variant.tune.items()]
        described = abi.Variant(
            device=abi.DEVICE_CUDA if variant.on_gpu else abi.DEVICE_CPU,
            name=abi.encode(variant.name),
            summary=abi.encode(variant.summary),
            flags=abi.VARIANT_COMMON_REFERENCE | (abi.VARIANT_FAULTY if variant.faulty else 0),
            setup=abi.Setup(lambda host, _data, _state: self._set_up(host, variant)),
            draw=abi.Draw(lambda _host, _state, number, flags: guard("draw", number, flags)),
            launch=abi.Step(lambda _host, _state: guard("launch")),
            verify=abi.Step(lambda _host, _state: guard("verify")),
            teardown=abi.Teardown(lambda _host, _state: self._tear_down()),
            tunables=pointers(abi.Tunable, tunables),
            rules=texts(variant.where),
            tunable_count=len(tunables),
            rule_count=len(variant.where),
        )
        if not variant.takes_out:
            described.collect = abi.Step(lambda _host, _state: guard("collect"))
        if self._problem.graded:
            described.reset = abi.Step(lambda _host, _state: guard("reset"))
        return described
