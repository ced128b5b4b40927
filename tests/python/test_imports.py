"""A plugin's imports work as a script's do, and its record names all that it read."""

import os
import py_compile
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import PLAIN, QUICK, ROW_SUMS, assert_case, cases, gpuhost, lines_of, needs, write

SCALED = "plugin.cpu(lambda x: x.sum(1) * helper.SCALE, name='scaled')\n"


@pytest.mark.parametrize(
    "name", ["helper", "logging"], ids=["an installed one", "one of gpuhost's"]
)
def test_the_module_beside_a_plugin_comes_first(name):
    write("installed/helper.py", "SCALE = 1")
    write("own/sums.py", ROW_SUMS, f"import {name} as helper\n", SCALED)
    for scale, status in [(2, "wrong"), (1, "ok")]:
        write(f"own/{name}.py", f"SCALE = {scale}")
        found = cases("run", "own/sums.py", *QUICK, PYTHONPATH=os.path.abspath("installed"))
        assert_case(found["scaled"], status)


def test_a_plugin_does_not_hide_the_library_that_it_is_named_after():
    assert_case(cases("run", write("numpy.py", ROW_SUMS, PLAIN), *QUICK)["plain"], "ok")


@pytest.mark.parametrize(
    "statement",
    [
        "from . import helper",
        "from ..ops import helper",
        "import project.ops.helper as helper",
        "import helper",
    ],
)
def test_a_file_in_a_package_imports_its_siblings(statement):
    write("root/project/__init__.py", "")
    write("root/project/ops/__init__.py", "")
    write("root/project/ops/helper.py", "SCALE = 1")
    write("root/project/ops/pickle.py", "raise RuntimeError('NumPy wants the other one')")
    plugin = write("root/project/ops/sums.py", ROW_SUMS, statement + "\n", SCALED)
    assert_case(cases("run", plugin, *QUICK)["scaled"], "ok")


@needs("torch")
def test_each_solution_imports_from_its_own_folder():
    model = """
        import helper, torch
        class Model(torch.nn.Module):
            def forward(self, x):
                return x * helper.SCALE
        ModelNew = Model
        get_inputs, get_init_inputs = lambda: [torch.randn(64)], list
        """
    for folder, scale in [("problem", 2), ("same", 2), ("other", 3)]:
        write(f"{folder}/helper.py", f"SCALE = {scale}")
        write(f"{folder}/{folder}.py", model)
    found = cases("grade", "problem/problem.py", "other/other.py", "same/same.py", *QUICK)
    assert [found[name]["status"] for name in ("model", "other", "same")] == ["ok", "wrong", "ok"]
    assert os.path.abspath("same/helper.py") in [one["path"] for one in found["same"]["sources"]]


@pytest.mark.parametrize("file", ["sums.py", "my.sums.py", "package/sums.py"])
@pytest.mark.parametrize("method", ["spawn", "fork", "forkserver"])
def test_multiprocessing(file, method):
    variant = f"""
    import functools, multiprocessing
    def one():
        return 1
    @functools.cache
    def from_a_child():
        with multiprocessing.get_context("{method}").Pool(1) as pool:
            return pool.apply(one)
    plugin.cpu(lambda x: x.sum(1) * from_a_child(), name="asks")
    """
    write("package/__init__.py", "")
    found = cases(
        "run", write(file, ROW_SUMS, variant), *QUICK, "--set", "timeout=30s", PYTHONPATH=""
    )
    assert_case(found["asks"], "ok")


def test_numpys_numbers_serve_as_defaults():
    defaults = "n=np.int64(33), a=np.float32(0.5), b=np.True_, c=gpuhost.Parameter(np.int8(2))"
    found = cases("run", write("sums.py", ROW_SUMS.replace("n=33", defaults), PLAIN), *QUICK)
    assert found["plain"]["defaults"] == {"n": 33, "a": 0.5, "b": True, "c": 2}


def test_the_packages_command_uses_its_own_interpreter():
    os.chmod(write("bin/python3", "#!/bin/sh\nexit 9\n"), 0o755)
    run = [sys.executable, "-m", "gpuhost", "list", write("sums.py", ROW_SUMS, PLAIN)]
    for chosen, code in [("", 0), ("python3", 2)]:
        names = {"PATH": os.path.abspath("bin"), "GPUHOST_PYTHON": chosen}
        assert subprocess.run(run, env=os.environ | names, check=False).returncode == code


def test_bytecode_that_is_older_than_its_source_is_not_used():
    helper = write("helper.py", "SCALE = 1")
    py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    before = os.stat(helper)
    os.utime(write(helper, "SCALE = 2"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_case(
        cases("run", write("sums.py", ROW_SUMS, "import helper\n", SCALED))["scaled"], "wrong"
    )


# How a plugin comes by its scale, and the file that holds it.
READERS = {
    "a module": ("import helper\nscale = lambda: helper.SCALE\n", "helper.py"),
    "a lazy module": ("scale = lambda: __import__('helper').SCALE\n", "helper.py"),
    "data": ("DATA = np.load(FOLDER + '/one.npy')\nscale = lambda: DATA\n", "one.npy"),
    "lazy data": ("scale = lambda: np.load(FOLDER + '/one.npy')\n", "one.npy"),
}


def reading_plugin(reader, more=""):
    write("own/helper.py", "SCALE = 1\n")
    np.save("own/one.npy", np.float32(1))
    variant = "plugin.cpu(lambda x: x.sum(1) * scale(), name='scaled')\n"
    start = "import os\nFOLDER = os.path.dirname(__file__)\n"
    return write("own/sums.py", ROW_SUMS, start, READERS[reader][0], variant, more)


@pytest.mark.parametrize("reader", READERS)
def test_a_record_names_what_was_read_and_resuming_needs_it_unchanged(reader):
    file = READERS[reader][1]
    options = ["-o", "out.jsonl", "--resume", *QUICK]
    assert gpuhost("run", reading_plugin(reader), *options).returncode == 0
    text = Path("out.jsonl").read_text()
    named = lines_of(text, "run")[0]["plugins"][1:] + lines_of(text)[0].get("sources", [])
    assert [one["path"] for one in named] == [os.path.abspath("own/" + file)]

    os.rename("own", "moved")
    assert gpuhost("run", "moved/sums.py", *options).returncode == 0
    with open("moved/" + file, "a") as opened:
        opened.write("\n")
    done = gpuhost("run", "moved/sums.py", *options)
    assert (done.returncode, f"moved/{file} has changed" in done.stderr) == (2, True), done.stderr
    assert Path("out.jsonl").read_text() == text


@pytest.mark.parametrize("reader", READERS)
def test_a_run_stops_when_what_it_read_changes(reader):
    file = READERS[reader][1]
    edits = f"plugin.cpu(lambda x: os.system('echo >>own/{file}') or x.sum(1), name='edits')\n"
    done = gpuhost("run", reading_plugin(reader, edits), *QUICK, "-o", "-")
    assert (done.returncode, f"{file} was changed during" in done.stderr) == (3, True), done.stderr
    assert [case["variant"] for case in lines_of(done.stdout)] == ["scaled"]


def test_what_a_plugin_writes_for_itself_is_no_input():
    variant = """
    import os, pathlib
    @plugin.cpu
    def counts(x):
        count = pathlib.Path("count")
        count.write_text(str(int(count.read_text()) + 1))
        os.system("date +%N >made")
        pathlib.Path("made").read_text()
        return x.sum(1)
    """
    write("count", "0")
    done = gpuhost("run", write("sums.py", ROW_SUMS, variant), "--set", "n=3,4", *QUICK, "-o", "-")
    assert done.returncode == 0 and '"sources"' not in done.stdout, done.stderr


@needs("torch")
def test_grading_stops_when_a_solution_changes():
    model = """
        import os, torch
        Model = torch.nn.Tanh
        get_inputs, get_init_inputs = lambda: [torch.randn(64)], list
        """
    first = write("first.py", model, "ModelNew = Model\nos.system('echo >>second.py')\n")
    done = gpuhost(
        "grade",
        write("problem.py", model),
        first,
        write("second.py", model, "ModelNew = Model\n"),
        *QUICK,
    )
    assert (done.returncode, "second.py was changed during" in done.stderr) == (3, True), (
        done.stderr
    )


@pytest.mark.parametrize("values", ["map(str, range(50_000))", "itertools.count()"])
def test_too_many_values_to_tune_are_refused(values):
    variant = f"import itertools\nplugin.cpu(lambda x, t: x, name='f', tune=dict(t={values}))\n"
    done = gpuhost("list", write("sums.py", ROW_SUMS, variant))
    assert (done.returncode, "limit of 4096 values" in done.stderr) == (2, True), done.stderr
