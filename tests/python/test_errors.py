import sys
from pathlib import Path

import pytest
from support import COMMAND, PLAIN, QUICK, ROW_SUMS, assert_case, cases, gpuhost, write


def test_an_exception_has_its_line_and_the_run_goes_on():
    raises = "@plugin.cpu\ndef raises(x):\n    return np.linalg.inv(x)\n"
    crashes = "@plugin.cpu\ndef crashes(x):\n    __import__('ctypes').string_at(0)\n"
    found = cases("run", write("sums.py", ROW_SUMS, raises, crashes, PLAIN), *QUICK)
    assert_case(found["raises"], "error", "on launch 1: sums.py:12: LinAlgError: ")
    assert "linalg.py" in found["raises"]["output"]
    assert_case(found["crashes"], "crashed", "SIGSEGV")
    assert_case(found["plain"], "ok")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def f(:\n", "bad.py:1: SyntaxError"),
        ("\nimport no_such_package\n", f"'no_such_package'; install it for {sys.executable}"),
        ("x = 1\n", "it must make one gpuhost.Plugin, and makes 0"),
        ("class Model: pass\n", "use gpuhost grade"),
        (ROW_SUMS, "it has no variant"),
        (ROW_SUMS.replace("@plugin.reference\n", "") + PLAIN, "it has no @plugin.reference"),
        (ROW_SUMS + PLAIN + PLAIN, 'two variants are named "plain"'),
        (ROW_SUMS.replace("n=33", "n=[1]"), "bad.py:3: TypeError: the parameter n is [1]"),
        (ROW_SUMS.replace("n=33", "n=1 << 64") + PLAIN, "does not fit in 64 bits"),
        (ROW_SUMS + PLAIN.replace("cpu", "cpu(tune={'b': []})"), "no values to tune b over"),
        (ROW_SUMS + PLAIN.replace("cpu", "cpu(falty=True)"), "falty"),
        ("raise ValueError('\\x1b[2J')\n", "ValueError: \\x1b[2J"),
        ("import sys; sys.exit()\n", "bad.py:1: SystemExit"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_file_that_is_no_plugin(source, words):
    done = gpuhost("run", write("bad.py", source))
    assert done.returncode == 2 and words in done.stderr, done.stderr


def test_a_missing_file():
    done = gpuhost("run", "absent.py")
    assert done.returncode == 2 and "No such file" in done.stderr


def test_a_missing_interpreter_is_named_with_the_remedy():
    plugin = write("sums.py", ROW_SUMS, PLAIN)
    done = gpuhost("run", plugin, GPUHOST_PYTHON="/no/python")
    assert done.returncode == 2 and "GPUHOST_PYTHON names /no/python" in done.stderr
    done = gpuhost("run", plugin, GPUHOST_PYTHON="", PATH="/nowhere")
    if Path(COMMAND).read_bytes().startswith(b"#!"):  # a wheel's, which has its own interpreter
        assert done.returncode == 0, done.stderr
    else:
        assert "there is no python3 on PATH; install Python 3.10" in done.stderr


def test_a_file_as_editors_save_it():
    source = (ROW_SUMS + PLAIN + "# é\n").replace("\n", "\r\n")
    Path("my sums.py").write_bytes(source.encode("utf-8-sig"))
    assert_case(cases("run", "my sums.py", *QUICK)["plain"], "ok")


SLOW_IMPORT = "@plugin.cpu\ndef plain(x):\n    import slow\n    return x.sum(1)\n"


def test_importing_is_no_part_of_a_cases_limit():
    write("slow.py", "import time; time.sleep(3)")
    hangs = "@plugin.cpu\ndef hangs(x):\n    while True: pass\n"
    plugin = write("sums.py", ROW_SUMS, SLOW_IMPORT, hangs)
    found = cases("run", plugin, *QUICK, "--set", "timeout=2s")
    assert_case(found["plain"], "ok")
    assert_case(found["hangs"], "timeout", "on launch 1: still running at the timeout of 2")


def test_importing_has_a_limit_of_its_own():
    write("slow.py", "import time; time.sleep(60)")
    found = cases("run", write("sums.py", ROW_SUMS, SLOW_IMPORT), GPUHOST_COMPILE_TIMEOUT="4")
    assert_case(found["plain"], "timeout", "still compiling or importing")
