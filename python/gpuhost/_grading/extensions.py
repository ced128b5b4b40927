"""Gives each extension that PyTorch builds a folder of its own, named by its content."""

import contextlib
import fcntl
import functools
import hashlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

from .request import Request, Step, Steps

LONGEST_MESSAGE = 4000  # characters
# Ninja's progress, and the commands that it runs.
NOISE = re.compile(
    r"^(\[\d+/\d+\] .*|FAILED: .*\n.*|ninja: (build stopped|no work).*)\n?", re.MULTILINE
)
FIRST_ERROR = re.compile(r"^.*\berror\b", re.MULTILINE)
# Such a failure may not come again.
SHORTAGE = re.compile("Killed|signal 9|out of memory|No space left")
NATIVE_CARD = re.compile(r"^(-arch[= ]|--gpu-architecture[= ])native$")


class CompilationError(RuntimeError):
    """Its text is the compiler's."""


class NoBaton:
    """Replaces PyTorch's lock, a file that outlives a killed build. locked() does its work."""

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def try_acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


def root_folder() -> Path:
    """Not PyTorch's default, which some solutions empty."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return Path(os.environ.get("TORCH_EXTENSIONS_DIR") or cache / "gpuhost/extensions").absolute()


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:20]


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Unlike a lock file, this is released if the process is killed."""
    with open(folder / "turn", "a") as file:
        with contextlib.suppress(OSError):  # some network file systems have no locks
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def compilers_message(error: Exception, folder: Path) -> str:
    heading, _, output = str(error).partition(": ")
    text = NOISE.sub("", output).replace(f"{folder}/", "").strip()
    first = FIRST_ERROR.search(text)
    if first and first.start() > LONGEST_MESSAGE // 2:
        text = text[first.start() :]  # after many warnings
    return f"{heading}: {text[:LONGEST_MESSAGE]}"


class Extensions:
    """Patches torch.utils.cpp_extension for the rest of the process."""

    def __init__(self, request: Request, steps: Steps) -> None:
        self._request, self._steps = request, steps
        self._root = root_folder()
        self.built: set[Path] = set()
        self.failure: BaseException | None = None  # the last
        if request.capability:
            # What PyTorch would choose, if it could see the card.
            own = "{}.{}+PTX".format(*divmod(request.capability, 10))
            if os.environ.get("TORCH_CUDA_ARCH_LIST", "native") in ("", "native"):
                os.environ["TORCH_CUDA_ARCH_LIST"] = own
        module: Any = sys.modules.get("torch.utils.cpp_extension")
        if module is not None:
            module.FileBaton = NoBaton
            module.load, module.load_inline = map(
                self._keeping_apart, (module.load, module.load_inline)
            )

    def use_folder_of(self, file: str) -> None:
        name = digest_of(Path(file).read_bytes(), sys.prefix, sys.version, torch.__version__)
        self.folder = self._root / name
        os.environ["TORCH_EXTENSIONS_DIR"] = str(self.folder)

    def _keeping_apart(self, load: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(load)
        def load_apart(*args: Any, **kwargs: Any) -> Any:
            given = dict(inspect.signature(load).bind(*args, **kwargs).arguments)
            given["verbose"] = False  # or the compiler's message would not be in the exception
            if own := given.pop("build_directory", None):
                given["extra_include_paths"] = [
                    *(given.get("extra_include_paths") or ()),
                    os.fspath(own),
                ]
            if flags := given.get("extra_cuda_cflags"):  # a compiler that works ahead sees no GPU
                card = rf"\1sm_{self._request.capability}"
                given["extra_cuda_cflags"] = [NATIVE_CARD.sub(card, one) for one in flags]
            with self._steps.within(Step.COMPILE):
                try:
                    return self._build(load, given)
                except Exception as error:
                    self.failure = error
                    raise

        return load_apart

    def _build(self, load: Callable[..., Any], given: dict[str, Any]) -> Any:
        files = given.get("sources", ())
        files = [files] if isinstance(files, str | os.PathLike) else files
        contents = [Path(one).read_bytes() for one in files]
        folder = self.folder / digest_of(
            sorted(given.items()), contents, os.environ.get("TORCH_CUDA_ARCH_LIST")
        )
        if folder in self.built:  # in a launch, while a compiler that has the lock may be stopped
            return load(**given, build_directory=str(folder))
        folder.mkdir(parents=True, exist_ok=True)
        # What failed ahead of its turn is not compiled again, in the same run.
        note, mark = folder / "failure", self._request.run + "\n"
        with locked(folder):
            if note.exists() and (noted := note.read_text(errors="replace")).startswith(mark):
                raise CompilationError(noted.removeprefix(mark))
            try:
                extension = load(**given, build_directory=str(folder))
            except RuntimeError as error:
                if not str(error).startswith("Error building extension"):
                    raise
                message = compilers_message(error, folder)
                if FIRST_ERROR.search(message) and not SHORTAGE.search(message):
                    note.write_text(mark + message, errors="replace")
                raise CompilationError(message) from None
        self.built.add(folder)
        return extension
