"""The manual's examples run as they are printed, and its links lead somewhere.

A block whose first line is a comment with a file's name is that file. A page's other Python blocks
are one program. A shell block runs if all its lines call gpuhost, and each must exit with 0 unless
its comment says otherwise.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, ROOT, has_gpu, needs, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) ([\w/.]+\.\w+)\n")
NOTHING_RAN = 3
ON_THE_CPU = {
    '"cuda"': '"cpu"',
    "plugin.gpu": "plugin.cpu",
    # Smaller, to save time.
    "4096": "256",
    "16384": "64",
    "1Mi,64Mi": "1Ki,64Ki",
}


def name_of(page):
    return str(page.relative_to(ROOT))


def is_runnable(language, text):
    return language == "sh" and all(line.startswith("gpuhost ") for line in text.splitlines())


def pages_with_examples():
    for page in PAGES:
        blocks = BLOCK.findall(page.read_text())
        if any(block[0] == "python" or is_runnable(*block) for block in blocks):
            imports = re.findall(r"^import (.*)", page.read_text(), re.MULTILINE)
            libraries = set(re.findall("torch|triton|pandas", " ".join(imports)))
            yield pytest.param(blocks, id=name_of(page), marks=needs(*libraries))


def run(command, **environment):
    prelude = f'gpuhost() {{ {shlex.quote(COMMAND)} "$@"; }}\n'
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", prelude + command],
        env={**os.environ, "GPUHOST_PYTHON": sys.executable, **environment},
        capture_output=True,
        text=True,
        check=False,
    )
    print("$", command, done.stdout, done.stderr, sep="\n")
    return done.returncode


def run_commands(text):
    for line in text.splitlines():
        if ".cu" in line and not shutil.which("nvcc"):
            pytest.skip("needs nvcc")
        if "--tuned" in line and not has_gpu():  # nothing has won
            continue
        code = run(line)
        if code == NOTHING_RAN and not has_gpu():
            continue
        if " compare " in line:  # on a shared machine, either run may be the slower
            assert code in (0, 1)
        else:
            assert code == (1 if "# exits with 1" in line else 0), line


@pytest.mark.parametrize("blocks", list(pages_with_examples()))
def test_a_pages_examples_run(blocks):
    """With no GPU, the same code runs on the CPU where it can."""
    Path("examples").symlink_to(ROOT / "examples")
    program = ""
    for language, text in blocks:
        if not has_gpu() and language != "cpp" and "triton" not in text:
            for printed, tried in ON_THE_CPU.items():
                text = text.replace(printed, tried)
        if named := FILE_NAME.match(text):
            write(named[1], text)
        elif language == "python":
            program += text
        elif is_runnable(language, text):
            run_commands(text)
    if program:
        assert run(f"{sys.executable} {write('page.py', program)}") == 0


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "benchmarks/README.md"], ids=name_of
)
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub("`.*?`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"


GATED = """
    import gpuhost, numpy as np
    from library import double
    plugin = gpuhost.Plugin("double")
    plugin.inputs(lambda: np.random.randn(64))
    plugin.reference(lambda x: 2 * x)
    plugin.cpu(double)
"""


def check_out(folder, body):
    write(f"{folder}/library.py", f"import time\ndef double(x):\n    {body}\n")
    write(f"{folder}/kernels/double.py", GATED)
    write(f"{folder}/kernels/kernels.toml", '[[bench]]\nplugin = "double.py"\n')


def run_workflow():
    """Its one script, with a copy of the library installed that neither commit should get."""
    text = (ROOT / "examples/ci/gpuhost.yml").read_text()
    variables = dict(re.findall(r'^  ([A-Z]+): "(.*?)"', text, re.MULTILINE))
    script = re.search(r"run: \|\n(.*?)\n\n", text, re.DOTALL)[1]
    write("installed/library.py", "def double(x):\n    return x + x\n")
    path = os.pathsep.join([os.path.abspath("installed"), os.environ.get("PYTHONPATH", "")])
    variables |= {"DEVICE": "cpu", "GITHUB_STEP_SUMMARY": "summary.md", "PYTHONPATH": path}
    return run(script, **variables), Path("summary.md").read_text()


@pytest.mark.parametrize(
    ("new", "code", "verdict"),
    [
        ("return x + x", 0, "faster"),
        ("time.sleep(0.02); return x + x", 1, "slower"),
        ("return x * x", 1, "broken"),
    ],
)
def test_the_workflow_gates_a_python_library(new, code, verdict):
    check_out("old", "time.sleep(0.002); return x + x")
    check_out("new", new)
    status, summary = run_workflow()
    assert (status, verdict in summary) == (code, True), summary


@pytest.mark.parametrize(("new", "code"), [("return x + x", 0), ("return x * x", 1)])
@pytest.mark.parametrize("old", [None, "a syntax error"])
def test_the_workflow_checks_a_pull_request_whose_base_cannot_run(old, new, code):
    Path("old").mkdir()
    if old:
        check_out("old", old)
    check_out("new", new)
    status, summary = run_workflow()
    assert (status, "double" in summary) == (code, True), summary
