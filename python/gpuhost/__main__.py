"""The gpuhost command of a wheel, which becomes the executable that lies inside the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    package = Path(__file__).parent
    places = [package / "bin/gpuhost"]  # in a wheel, an installed tree and a build folder
    places += [package / "../../../../bin/gpuhost", package / "../../gpuhost"]
    program = next((place for place in places if place.is_file()), places[0])
    if not os.environ.get("GPUHOST_PYTHON"):
        os.environ["GPUHOST_PYTHON"] = sys.executable
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which would be inherited
    os.execv(program, ["gpuhost", *sys.argv[1:]])


if __name__ == "__main__":
    main()
