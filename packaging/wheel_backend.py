"""pip's build backend: scikit-build-core, with the wheel tagged for the glibc that it needs.

scikit-build-core tags every wheel `linux`, which pip installs on any system. A `manylinux` tag
(PEP 600) makes pip refuse an older one. The C++ runtime is linked in, so glibc alone decides.
"""

import platform
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403 (the other hooks of PEP 517)


def glibc_minor_version(wheel: Path) -> int:
    """The newest of the symbol versions GLIBC_2.N that the wheel's ELF files name."""
    with ZipFile(wheel) as archive:
        files = map(archive.read, archive.namelist())
        return max(
            int(minor)
            for contents in files
            if contents.startswith(b"\x7fELF")
            for minor in re.findall(rb"\0GLIBC_2\.(\d+)", contents)
        )


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, list[str] | str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    name = build.build_wheel(wheel_directory, config_settings, metadata_directory)
    wheel = Path(wheel_directory, name)
    tag = f"manylinux_2_{glibc_minor_version(wheel)}_{platform.machine()}"
    retag = [sys.executable, "-m", "wheel", "tags", "--remove", "--platform-tag", tag, str(wheel)]
    return subprocess.check_output(retag, text=True).strip()
