"""python_sweep.py GPUHOST [gpu|cpu]: the wait for 100 small PyTorch cases.

The target is 1.5 times the wait of a gpuhost whose cases all share one process, as 1.1's do.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLUGIN = """
import gpuhost, torch
plugin = gpuhost.Plugin("softmax", rows=1000)
plugin.inputs(lambda rows: torch.randn(rows, 8))
plugin.reference(lambda x: x.softmax(1))
for number in range({variants}):
    plugin.{device}(lambda x: x.softmax(1), name=f"v{{number}}")
"""


def main() -> None:
    device = sys.argv[2] if len(sys.argv) > 2 else "gpu"
    with tempfile.TemporaryDirectory() as folder:
        plugin = Path(folder) / "softmax.py"
        for variants in (2, 4, 10):
            plugin.write_text(PLUGIN.format(variants=variants, device=device))
            rows = ",".join(str(1000 + size) for size in range(100 // variants))
            words = [sys.argv[1], "run", str(plugin), "--set", f"rows={rows}", "-o", "/dev/null"]
            start = time.monotonic()
            subprocess.run(words, check=True, capture_output=True)
            print(
                f"{variants} variants at {100 // variants} sizes: {time.monotonic() - start:.1f} s"
            )


if __name__ == "__main__":
    main()
