"""The script that gpuhost runs to make an interpreter its worker. An old Python can parse it."""

import sys


def load_package() -> None:
    """From here, and not from sys.path, since it must match the executable."""
    import importlib.util
    import os

    first = os.path.join(os.path.dirname(__file__), "__init__.py")
    spec = importlib.util.spec_from_file_location("gpuhost", first)
    assert spec is not None and spec.loader is not None
    package = sys.modules["gpuhost"] = importlib.util.module_from_spec(spec)
    spared, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    spec.loader.exec_module(package)
    importlib.import_module("gpuhost._process.worker")
    sys.meta_path.append(sys.modules["gpuhost._process.source"].ByPath)
    sys.dont_write_bytecode = spared


def main() -> None:
    if sys.hexversion < 0x030A0000:
        found = sys.executable + " is " + sys.version.split()[0]
        sys.exit("gpuhost needs Python 3.10 or later, and " + found + "; set GPUHOST_PYTHON")
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]  # this folder
    at_start = set(sys.modules)
    load_package()
    sys.modules["gpuhost._process.source"].unshadowed.update(at_start)
    socket, status_page, mode, *arguments = sys.argv[1:]
    worker = sys.modules["gpuhost._process.worker"]
    worker.serve(int(socket), int(status_page), mode == "fork", arguments)


if __name__ == "__main__":
    main()
elif __name__ == "__mp_main__":  # in a process that a plugin's multiprocessing has spawned
    load_package()
