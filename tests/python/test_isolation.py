"""No case inherits from another, and each process ends as a script's would."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import (
    COMMAND,
    PLAIN,
    PLUGINS,
    QUICK,
    ROW_SUMS,
    assert_case,
    cases,
    findings,
    gpuhost,
    lines_of,
    needs,
    write,
)

# What a case may leave, and what is true only if none has.
LEFTOVERS = {
    "a global": ("KEPT['x'] = 1", "not KEPT"),
    "a closure": ("count()", "count.__closure__[0].cell_contents == 0"),
    "a cache": ("cached(1)", "cached.cache_info().currsize == 0"),
    "an array": ("TABLE.add_(1)", "TABLE.sum() == 0"),
    "a class": ("Options.fast = True", "not Options.fast"),
    "a module of the user's": ("import lazy; lazy.seen = True", "'lazy' not in sys.modules"),
    "a patch": ("F.gelu = F.relu", "F.gelu is not F.relu"),
    "a method": ("torch.nn.Linear.__call__ = print", "'__call__' not in vars(torch.nn.Linear)"),
    "an attribute": ("torch.stash = {}", "not hasattr(torch, 'stash')"),
    "a backend": ("torch.backends.cudnn.enabled = False", "torch.backends.cudnn.enabled"),
    "attention": (
        "torch.backends.cuda.enable_flash_sdp(False)",
        "torch.backends.cuda.flash_sdp_enabled()",
    ),
    "gradients": ("torch.set_grad_enabled(False)", "torch.is_grad_enabled()"),
    "autocast": ("torch.set_autocast_enabled('cpu', True)", "not torch.is_autocast_enabled('cpu')"),
    "the environment": ("os.environ['FAST'] = '1'", "'FAST' not in os.environ"),
    "a thread": (
        "threading.active_count() < 5 and threading.Timer(60, print).start()",
        "not any(isinstance(one, threading.Timer) for one in threading.enumerate())",
    ),
}
STATE = """
    import functools, os, sys, threading
    import gpuhost, torch
    import torch.nn.functional as F
    KEPT, TABLE, cached = {}, torch.zeros(4), functools.cache(abs)
    class Options:
        fast = False
    def counter(calls=0):
        def count():
            nonlocal calls
            calls += 1
        return count
    count = counter()
    """


@needs("torch")
@pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=needs(gpu=True))])
def test_no_case_sees_what_an_earlier_one_left(device):
    write("lazy.py", "")
    source = f"""
    LEFTOVERS = {list(LEFTOVERS.values())!r}
    plugin = gpuhost.Plugin("leaves", step=0)
    plugin.inputs(lambda: torch.randn(64))
    plugin.reference(torch.neg)
    @plugin.{device}
    def leaves(x, step):
        if step > 0:
            assert eval(LEFTOVERS[step - 1][1])
        if step < len(LEFTOVERS):
            exec(LEFTOVERS[step][0])
        return -x
    """
    steps = ",".join(map(str, range(len(LEFTOVERS) + 1)))
    done = gpuhost(
        "run", write("leaves.py", STATE, source), "--set", f"step={steps}", *QUICK, "-o", "-"
    )
    statuses = [case["status"] for case in lines_of(done.stdout)]
    assert dict(zip(["", *LEFTOVERS], statuses, strict=True)) == dict.fromkeys(
        ["", *LEFTOVERS], "ok"
    )


@needs("torch")
def test_a_snapshot_shows_each_kind_of_change_and_none_for_plain_work():
    """It decides on a GPU whether a process may go on."""
    write("lazy.py", "")
    script = f"""
    from gpuhost._process.snapshot import Snapshot
    def changed(statement):
        snapshot = Snapshot()
        exec(statement, dict(globals()))
        return list(snapshot.changes())
    x = torch.randn(8, 8)
    work = lambda x: F.gelu(x @ x) + TABLE[0]
    found = changed("assert gpuhost.bench(work, x, reference=work).median_ns")
    assert not found, found
    missed = [name for name, (statement, _) in {LEFTOVERS!r}.items() if not changed(statement)]
    print(missed, flush=True)
    os._exit(bool(missed))
    """
    subprocess.run([sys.executable, write("script.py", STATE, script)], check=True)


@needs("torch", "triton", "cupy", "jax", gpu=True)
def test_on_a_gpu_a_variant_that_changes_nothing_keeps_its_process():
    source = (PLUGINS / "gpu_libraries.py").read_text()
    noted = (
        "\nimport atexit, os\natexit.register(lambda: open(f'{os.getpid()}.pid', 'w').close())\n"
    )
    run = [
        "run",
        write("noted.py", source, noted),
        "--filter",
        "with_",
        "--set",
        "n=1024,2048,4096",
    ]
    done = gpuhost(*run, *QUICK, "-o", "-")
    assert [case["status"] for case in lines_of(done.stdout)] == ["ok"] * 9
    assert len(list(Path().glob("*.pid"))) == 3


COMPILED = """
    import gpuhost, torch
    plugin = gpuhost.Plugin("compiled", n=8)
    plugin.inputs(lambda n: torch.randn(n))
    plugin.reference(torch.neg)
    add = plugin.gpu if torch.cuda.is_available() else plugin.cpu
    def backend(graph, examples):
        assert not any(isinstance(one, torch.SymInt) for one in examples)
        return graph.forward
    add(torch.compile(lambda x: -x, backend=backend), name="static")
    negated = torch.compile(lambda x: 0 - x, backend=backend, dynamic=False)
    add(lambda x: torch.cat([negated(x[: i + 1])[i:] for i in range(len(x))]), name="in_pieces")
    """


@needs("torch")
def test_each_size_is_compiled_as_it_is_alone():
    done = gpuhost(
        "run",
        write("compiled.py", COMPILED),
        "--filter",
        "static",
        "--set",
        "n=8,9,10",
        *QUICK,
        "-o",
        "-",
    )
    assert [case["status"] for case in lines_of(done.stdout)] == ["ok"] * 3, done.stderr


@needs("torch")
def test_a_fall_back_to_eager_reaches_the_row():
    run = ["run", write("compiled.py", COMPILED), "--filter", "pieces", "--set", "n=12,3", *QUICK]
    done = gpuhost(*run, "-o", "-")
    assert ["fell_back" in findings(case) for case in lines_of(done.stdout)] == [True, False]
    assert "fell_back" in done.stderr and "_limit (8)" in done.stderr


@pytest.mark.parametrize(
    "loading",
    [
        "ready = lambda: True",
        "pool = Pool(); ready = lambda: pool.submit(bool, 1).result(9); ready()",
        "file = open(__file__); ready = functools.cache(lambda: file.read(6) == 'import')",
        "folder = tempfile.TemporaryDirectory(); ready = lambda: os.path.isdir(folder.name)",
        "d = tempfile.mkdtemp(); atexit.register(os.rmdir, d); ready = lambda: os.path.isdir(d)",
    ],
    ids=["nothing", "a thread", "an open file", "a temporary folder", "an exit handler"],
)
def test_each_case_finds_what_loading_made(loading):
    variant = f"""
    import atexit, functools, os, tempfile
    from concurrent.futures import ThreadPoolExecutor as Pool
    {loading}
    @plugin.cpu
    def uses_it(x):
        assert ready()
        return x.sum(1)
    """
    os.mkdir("temporary")
    run = ["run", write("sums.py", ROW_SUMS, variant), "--set", "n=3,4,5", *QUICK, "-o", "-"]
    done = gpuhost(*run, TMPDIR=os.path.abspath("temporary"))
    assert [case["status"] for case in lines_of(done.stdout)] == ["ok"] * 3, done.stderr
    assert os.listdir("temporary") == []


def test_a_library_is_imported_once_even_if_the_file_must_run_again():
    for number in range(40):
        write(f"site-packages/large/part{number}.py", "")
    parts = "".join(f"from . import part{number}\n" for number in range(40))
    write(
        "site-packages/large/__init__.py",
        parts,
        "print('library', file=open('log', 'a'), flush=True)",
    )
    threaded = """
    import large, threading
    print('file', file=open('log', 'a'), flush=True)
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    """
    run = ["run", write("sums.py", ROW_SUMS, threaded, PLAIN), "--set", "n=3,4,5", *QUICK]
    assert gpuhost(*run, PYTHONPATH=os.path.abspath("site-packages")).returncode == 0
    assert Path("log").read_text().split() == ["library", "file", "file", "file"]


def test_buffered_files_and_exit_handlers_are_not_lost():
    variant = """
    import atexit, gzip
    log, seen = open("log", "w"), []
    log.write("loaded ")
    @plugin.cpu
    def logs(x):
        if not seen:
            log.write(f"{len(x)} ")
            seen.append(gzip.open(f"{len(x)}.gz", "wt"))
            seen[0].write("whole")
            atexit.register(log.write, "ended ")
        return x.sum(1)
    """
    assert (
        gpuhost("run", write("sums.py", ROW_SUMS, variant), "--set", "n=3,4", *QUICK).returncode
        == 0
    )
    assert Path("log").read_text() == "loaded 3 ended 4 ended "
    assert subprocess.check_output(["zcat", "3.gz", "4.gz"]) == b"wholewhole"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.01)
    return holds()


CHILDREN = "sleep 300 & echo $! >>pids; setsid sleep 300 & echo $! >>pids; echo $$ >>pids; wait"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("starter", ["a variant", "the loading", "a compiler"])
def test_nothing_outlives_a_signal(starter, number):
    start = f"__import__('os').system({CHILDREN!r})"
    os.chmod(write("compiler", f"#!/bin/sh\n{CHILDREN}\n"), 0o755)
    plugin = {
        "a variant": write("variant.py", ROW_SUMS, f"plugin.cpu(lambda x: {start}, name='starts')"),
        "the loading": write("loading.py", start),
        "a compiler": write("source.c", ""),
    }[starter]
    pids = Path(write("pids", ""))
    names = {"GPUHOST_PYTHON": sys.executable, "CC": "./compiler", "XDG_CACHE_HOME": os.getcwd()}
    with subprocess.Popen(
        [COMMAND, "run", plugin, "--device", "cpu"],
        env=os.environ | names,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as host:
        assert eventually(lambda: len(pids.read_text().split()) == 3)
        assert all(map(is_running, pids.read_text().split()))
        host.send_signal(number)
    assert eventually(lambda: not any(map(is_running, pids.read_text().split())))


def test_a_child_does_not_outlive_its_case():
    variant = """
    import functools, os, subprocess
    @functools.cache
    def start():
        if os.path.exists("pid"):
            assert not os.path.exists("/proc/" + open("pid").read())
        with open("pid", "w") as file:
            file.write(str(subprocess.Popen(["sleep", "300"], start_new_session=True).pid))
    plugin.cpu(lambda x: start() or x.sum(1), name="first")
    plugin.cpu(lambda x: start() or x.sum(1), name="second")
    """
    assert_case(cases("run", write("sums.py", ROW_SUMS, variant), *QUICK)["second"], "ok")
    assert not is_running(Path("pid").read_text())
