"""Extensions: their folders, their failures, and their compiling ahead. A script stands around the
compiler, and none of them includes PyTorch's headers, so each takes a moment."""

import inspect
import os
import shutil
from pathlib import Path

import pytest
from grading_support import graded, problem, solution, verdicts
from support import assert_case, needs, write

pytestmark = [needs("torch"), pytest.mark.skipif(not shutil.which("ninja"), reason="needs ninja")]

COMPILER = """\
#!/bin/sh
case "$*" in *main.cpp*)
  echo "$(nice) ${{CUDA_VISIBLE_DEVICES-all}}" >>{folder}/compiled
  {pause}
esac
exec c++ "$@"
"""
LOAD = """\
import ctypes
from torch.utils.cpp_extension import load_inline
def factor():
    source = 'extern "C" int factor() {{ return {factor}; }}'
    options = dict(is_python_module=False, no_implicit_headers=True, verbose=True)
    load_inline("same_name", source, **options, **{options})
    path = [one for one in torch.ops.loaded_libraries if "same_name" in one][0]
    return ctypes.CDLL(path).factor()
"""


@pytest.fixture(autouse=True)
def compiler(in_own_folder, monkeypatch):
    from torch.utils.cpp_extension import load_inline

    if "no_implicit_headers" not in inspect.signature(load_inline).parameters:
        pytest.skip("needs PyTorch 2.7")
    use_compiler(":")
    monkeypatch.setenv("CXX", os.path.abspath("g++"))
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", os.path.abspath("extensions"))


def use_compiler(pause):
    os.chmod(write("g++", COMPILER.format(folder=os.getcwd(), pause=pause)), 0o755)


def compiling(name, factor, when="first", options="{}"):
    load, call = LOAD.format(factor=factor, options=options), "FACTOR = factor()"
    if when == "first":
        return solution(name, "return x * FACTOR", first=load + call)
    if when == "init":
        return solution(name, "return x * self.factor", "self.factor = factor()", load)
    return solution(name, "self.f = self.f or factor(); return x * self.f", "self.f = 0", load)


def compilations():
    return Path("compiled").read_text().splitlines()


def test_each_has_its_own_extension_which_is_compiled_once_and_ahead():
    one_folder = "dict(build_directory='.')"
    files = [
        problem("return x * 2"),
        compiling("right", 2),
        compiling("wrong", 3),
        compiling("in_constructor", "1 + 1", "init"),
        compiling("in_forward", "4 / 2", "forward"),
        compiling("right_here", 2, options=one_folder),
        compiling("wrong_here", 3, options=one_folder),
    ]
    expected = {Path(one).stem: "check" if "wrong" in one else "ok" for one in files[1:]}
    for _ in range(2):
        assert verdicts(graded(*files)) == expected
        assert compilations() == ["19 "] * 6  # at the lowest priority, and with no GPU


def test_an_import_whose_bytecode_is_not_cached_does_not_end_the_compiling_ahead():
    write("site-packages/library.py", "")
    first = "import library\n" + LOAD.format(factor=2, options="{}") + "FACTOR = factor()"
    files = problem("return x * 2"), solution("imports", "return x * FACTOR", first=first)
    path = os.pathsep.join([os.path.abspath("site-packages"), os.environ.get("PYTHONPATH", "")])
    found = graded(*files, PYTHONPATH=path, PYTHONDONTWRITEBYTECODE="")
    assert verdicts(found) == {"imports": "ok"}
    assert compilations() == ["19 "]


def test_they_are_compiled_side_by_side():
    both_have_begun = f"[ $(wc -l <{os.getcwd()}/compiled) -ge 2 ]"
    use_compiler(
        f"for i in $(seq 600); do {both_have_begun} && break; "
        f"sleep 0.1; done; {both_have_begun} || exit 1"
    )
    found = graded(problem("return x * 2"), compiling("a", 2), compiling("b", "1 + 1"))
    assert verdicts(found) == {"a": "ok", "b": "ok"} and len(compilations()) == 2


def test_a_compilers_message_is_the_verdicts():
    fallback = (
        LOAD.format(factor="oops", options="{}")
        + "try:\n    factor()\nexcept RuntimeError:\n    pass"
    )
    found = graded(
        problem("return x * 2"),
        compiling("early", "undeclared"),
        compiling("late", "undeclared", "forward"),
        solution("falls_back", "return x + x", first=fallback),
        solution("falls_back_badly", "return x @ x", first=fallback),
    )
    assert verdicts(found) == {
        "early": "compile",
        "late": "compile",
        "falls_back": "ok",
        "falls_back_badly": "launch",
    }
    for name in ("early", "late"):
        assert_case(found[name], "error", "main.cpp:1:")
        assert "undeclared" in found[name]["message"] and "-isystem" not in found[name]["message"]
    assert len(compilations()) == 4


def test_a_killed_build_holds_nothing_up():
    use_compiler("sleep 600")
    files = problem("return x * 2"), compiling("slow", 2), solution("quick", "return x + x")
    found = graded(*files, GPUHOST_COMPILE_TIMEOUT="8")
    assert verdicts(found) == {"slow": "compile", "quick": "ok"}
    assert_case(found["slow"], "timeout", "GPUHOST_COMPILE_TIMEOUT")
    assert len(compilations()) == 1 and not list(Path("extensions").rglob("lock"))
    use_compiler(":")
    assert verdicts(graded(*files)) == {"slow": "ok", "quick": "ok"}


def test_compilers_are_stopped_while_a_solution_is_timed():
    here = os.getcwd()
    use_compiler(
        f"echo $$ >{here}/draft; mv {here}/draft {here}/pid; "
        f"until [ -e {here}/over ]; do sleep 0.1; done"
    )
    watches = """
        def look():
            while not os.path.exists("pid"):
                time.sleep(0.05)
            state = open(f"/proc/{int(open('pid').read())}/stat").read().rpartition(") ")[2][0]
            open("states", "a").write(state)
        """
    files = (
        solution("watches", "look(); return x + x", first=watches),
        solution("ends", "open('over', 'w').close(); return x + x"),
    )
    found = graded(problem("return x * 2"), compiling("slow", 2), *files)
    assert set(verdicts(found).values()) == {"ok"} and list(found)[-1] == "slow"
    states = Path("states").read_text()
    assert states[0] != "T" and states.count("T") >= 10


def test_solutions_that_write_one_file_take_turns():
    writes = (
        "open('kernel.txt', 'w').write('{}'); time.sleep(0.3); "
        "FACTOR = int(open('kernel.txt').read())"
    )
    notes = "; open('writers', 'a').write('.')"
    files = [
        solution(f"s{one}", "return x * FACTOR", first=writes.format(one) + notes) for one in (2, 3)
    ]
    assert verdicts(graded(problem("return x * 2"), *files)) == {"s2": "ok", "s3": "check"}
    assert Path("writers").read_text() == ".."


@needs("triton", gpu=True)
def test_triton_kernels_are_compiled_ahead(monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", os.path.abspath("triton"))
    kernel = """
        import triton, triton.language as tl
        def note(cache_hit, **_):
            open("kernels", "a").write(f"{cache_hit} {os.nice(0)}\\n")
        triton.knobs.compilation.listener = note
        @triton.autotune([triton.Config({"SPAN": span}) for span in (256, 512)], key=[])
        @triton.jit
        def twice(x, y, SPAN: tl.constexpr):
            at = tl.program_id(0) * SPAN + tl.arange(0, SPAN)
            tl.store(y + at, 2 * tl.load(x + at))
        """
    forward = "y = torch.empty_like(x); twice[lambda o: (x.numel() // o['SPAN'],)](x, y); return y"
    found = graded(
        problem("return x * 2"), solution("tiled", f"assert x.is_cuda; {forward}", first=kernel)
    )
    assert_case(found["tiled"], "ok")
    assert found["tiled"]["grade"]["own_share"] == 1
    assert Path("kernels").read_text().splitlines() == ["False 19"] * 2 + ["True 0"] * 2
