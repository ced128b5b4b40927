"""The script that gpuhost runs to make an interpreter its worker. An old Python can parse it."""

import importlib
import importlib.util
import os
import sys


def main() -> None:
    if sys.hexversion < 0x030A0000:
        found = sys.executable + " is " + sys.version.split()[0]
        sys.exit("gpuhost needs Python 3.10 or later, and " + found + "; set GPUHOST_PYTHON")
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]  # this folder

    # The package is taken from here, and not from sys.path, since it must match the executable.
    first = os.path.join(os.path.dirname(__file__), "__init__.py")
    spec = importlib.util.spec_from_file_location("gpuhost", first)
    assert spec is not None and spec.loader is not None
    package = sys.modules["gpuhost"] = importlib.util.module_from_spec(spec)
    spared, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    spec.loader.exec_module(package)
    worker = importlib.import_module("gpuhost._worker")
    sys.dont_write_bytecode = spared
    worker.serve(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])


if __name__ == "__main__":
    main()
