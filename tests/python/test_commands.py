"""A Python plugin, through each command."""

import csv
import io
import json
import sys
from pathlib import Path

import gpuhost as package
import numpy as np
import pytest
from support import PLAIN, QUICK, ROW_SUMS, assert_case, cases, gpuhost, lines_of, needs, write

NOTES_IMPORTS = "with open('imports', 'a') as notes: notes.write('.')\n"


def test_a_plugins_folder_costs_other_runs_nothing():
    write("plugins/any_name.py", NOTES_IMPORTS, ROW_SUMS, "import helper\n", PLAIN)
    write("plugins/helper.py", "")
    write("plugins/script.py", "raise SystemExit('this is no plugin')")
    scenario = write("other.toml", '[[bench]]\nplugin = "reduction"\n')
    assert gpuhost("run", scenario, "--dry-run").returncode == 0
    assert not Path("imports").exists()

    scenario = write("sums.toml", '[[bench]]\nplugin = "sums"\nparams.n = [3, 5, 7]\n')
    assert_case(cases("run", scenario, *QUICK)["plain"], "ok")
    assert Path("imports").read_text() == "."
    listed = gpuhost("list")
    assert "  sums" in listed.stdout and listed.stderr == ""


def test_parameters_are_typed_and_listed():
    declared = """
        "Sums of rows."
        import gpuhost
        import numpy as np
        __version__ = "2.1"
        rows = gpuhost.Parameter(8, "rows", maximum=99)
        plugin = gpuhost.Plugin("typed", n=rows, a=0.5, flag=True, how=("up", "down"))
        plugin.inputs(lambda n: np.random.rand(n))
        plugin.reference(lambda x: x)
        plugin.work(lambda n: gpuhost.Work(bytes=16 * n, flops=n, flop_type="f64"))
        @plugin.cpu
        def plain(x, a, flag, how):
            "Copies."
            assert (a, flag, how) == (2.0, False, "down") and type(a) is float and flag is False
            return x.copy()
        """
    plugin = write("typed.py", declared)
    listed = gpuhost("list", plugin).stdout
    for words in [
        "typed 2.1: Sums of rows.",
        "[CPU] Copies.",
        "rows (integer, up to 99",
        "up, down",
    ]:
        assert words in listed
    settings = ["--set", "a=2", "--set", "flag=false", "--set", "how=down"]
    case = cases("run", plugin, *QUICK, *settings)["plain"]
    assert_case(case, "ok")
    assert (case["bytes"], case["flops"], case["flop_type"]) == (128, 8, "f64")
    assert gpuhost("run", plugin, "--set", "n=100").returncode == 2


def test_the_record_has_versions():
    case = cases("run", write("sums.py", ROW_SUMS, PLAIN), *QUICK)["plain"]
    versions = {one["name"]: one["version"] for one in case["software"]}
    assert versions == {"python": sys.version.split()[0], "numpy": np.__version__}


def test_either_kind_of_plugin_is_the_others_baseline():
    write("sums.py", ROW_SUMS, PLAIN)
    python = '[[bench]]\nplugin = "sums.py"\nparams.n = 4096\n'
    compiled = '[[bench]]\nplugin = "reduction"\nvariants = ["cpu"]\nparams.n = 4096\n'
    for first, second, baseline in [
        (python, compiled, "sums/plain"),
        (compiled, python, "reduction/cpu"),
    ]:
        scenario = write("both.toml", first, second, f'baseline = "{baseline}"\n')
        assert gpuhost("run", scenario, *QUICK, "--out", "both.jsonl", "--force").returncode == 0
        rows = package.read("both.jsonl")
        assert rows[1]["speed_up"] == pytest.approx(rows[0]["median_ns"] / rows[1]["median_ns"])


def test_repeats_shards_resuming_and_reports():
    run = ["run", write("sums.py", ROW_SUMS, PLAIN), *QUICK, "--set", "n=3,5", "--repeat", 2]
    for shard in (0, 1):
        assert gpuhost(*run, "--shard", f"{shard}/2", "--out", f"{shard}.jsonl").returncode == 0
    kept = Path("0.jsonl").read_text().splitlines(keepends=True)[:2]
    Path("0.jsonl").write_text("".join(kept))
    assert gpuhost(*run, "--shard", "0/2", "--out", "0.jsonl", "--resume").returncode == 0
    assert gpuhost("merge", "0.jsonl", "1.jsonl", "--out", "all.jsonl").returncode == 0
    assert len(lines_of(Path("all.jsonl").read_text())) == 4
    for kind in ["text", "markdown", "csv", "json", "junit", "gbench", "html"]:
        assert "plain" in gpuhost("report", "all.jsonl", "--format", kind).stdout, kind

    write("sums.py", ROW_SUMS, PLAIN, "# edited\n")
    assert gpuhost(*run, "--shard", "0/2", "--out", "0.jsonl", "--resume").returncode == 2


def test_compare_says_when_a_library_differs():
    gpuhost("run", write("sums.py", ROW_SUMS, PLAIN), *QUICK, "--out", "new.jsonl")
    write("old.jsonl", Path("new.jsonl").read_text().replace(f'"{np.__version__}"', '"0.9"'))
    done = gpuhost("compare", "old.jsonl", "new.jsonl")
    assert "the software differs" in done.stdout + done.stderr


@pytest.mark.parametrize("option", ["--profile", "--sanitize", "--counters"])
def test_other_modes(option):
    assert cases("run", write("sums.py", ROW_SUMS, PLAIN), option)["plain"]["status"] == "ok"


def test_a_wrong_case_is_saved():
    plugin = write("sums.py", ROW_SUMS, PLAIN.replace("sum", "max"))
    assert_case(cases("run", plugin, "--save-wrong", "saved")["plain"], "wrong")
    saved = {path.name: np.load(path) for path in Path("saved").glob("*/*.npy")}
    assert np.array_equal(saved["out.npy"], saved["x.npy"].max(1))
    assert np.allclose(saved["out.expected.npy"], saved["x.npy"].sum(1), atol=1e-5)


def test_check_tries_sizes_signs_and_leaks():
    sized = ROW_SUMS.replace("n=33", "n=gpuhost.Parameter(32, size=True)").replace("randn", "rand")
    variants = """
        @plugin.cpu
        def even_only(x):
            y = x.sum(1)
            y[len(y) // 2 * 2 :] = 0
            return y
        @plugin.cpu
        def unsigned(x):
            return abs(x).sum(1)
        hoard = []
        @plugin.cpu
        def leaks(x):
            hoard.append(np.ones(1 << 16))
            return x.sum(1)
        """
    done = gpuhost("check", write("sums.py", sized, PLAIN, variants))
    assert done.returncode == 1
    for words in [
        "ok      plain",
        "FAILED  even_only: wrong at n=1",
        "warning unsigned: wrong at the defaults when values are signed",
        "FAILED  leaks: it leaks",
    ]:
        assert words in done.stdout, done.stdout


def test_new_writes_a_plugin_that_works():
    assert gpuhost("new", "axpy", "--python").returncode == 0
    assert gpuhost("run", "axpy/axpy.toml", *QUICK, "--set", "n=1001").returncode == 0
    done = gpuhost("check", "axpy/axpy.py", "--set", "n=5000")
    assert done.returncode == 0, done.stdout


@pytest.fixture
def results():
    write("sums.py", ROW_SUMS, PLAIN, "plugin.cpu(lambda x: x[:, 0], name='bad')\n")
    scenario = write("s.toml", '[[bench]]\nname = "=a,b"\nplugin = "sums.py"\n')
    gpuhost("run", scenario, *QUICK, "--out", "results.jsonl")
    return Path("results.jsonl")


def test_read_gives_the_columns_of_csv_as_values(results):
    good, bad = package.read(results)
    table = csv.reader(io.StringIO(gpuhost("report", results, "--format", "csv").stdout))
    assert list(good) == list(bad) == next(table)
    assert good["median_ns"] == json.loads(results.read_text().splitlines()[1])["time"]["median_ns"]
    assert (good["bench"], good["param.n"], good["as_expected"]) == ("=a,b", 33, True)
    assert (bad["status"], bad["median_ns"]) == ("wrong", None)


def test_read_of_a_damaged_file(results):
    results.write_text(results.read_text()[:-40])
    with pytest.warns(UserWarning):
        assert package.read(results)[0]["incomplete"]
    with pytest.raises(ValueError, match="s.toml"):
        package.read("s.toml")
    with pytest.raises(FileNotFoundError):
        package.read("absent.jsonl")


@needs("pandas")
def test_read_suits_pandas(results):
    import pandas

    frame = pandas.DataFrame(package.read(results))
    assert frame["median_ns"].notna().tolist() == [True, False]
