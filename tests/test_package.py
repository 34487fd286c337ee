"""The package as a user gets it, and the program as a whole process."""

import os
import shutil
import subprocess
import sys

import pytest

from rulegen.files import replacing
from tests.conftest import ROOT

RULES = ROOT / "tests" / "language" / "format_1" / "learned.rules"


def run(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([sys.executable, *map(str, arguments)], **options)


def block_caches(site):
    """Root ignores permissions, but nobody can make a folder where a file stands."""
    for module in list(site.rglob("__init__.py")):
        shutil.rmtree(module.with_name("__pycache__"), ignore_errors=True)
        module.with_name("__pycache__").touch()


def test_a_read_only_wheel_learns_predicts_and_emits_with_two_first_runs_at_once(tmp_path, penguins):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("rulegen", "grammar", "templates"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    assert run("-m", "pip", "install", "-q", "--no-deps", "--target", site, source).returncode == 0
    wanted = {path.relative_to(ROOT) for path in (ROOT / "rulegen").rglob("*.py")}
    assert wanted <= {path.relative_to(site) for path in site.rglob("*.py")}
    block_caches(site)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path)}}
    assert str(site) in run("-c", "import rulegen.grammar as g; print(g.__file__)", **outside).stdout

    learn = [sys.executable, "-m", "rulegen", "learn", penguins, "--target", "species", "-o"]
    first_runs = [subprocess.Popen([*learn, name], stderr=subprocess.PIPE, text=True, **outside) for name in "ab"]
    assert all("compiling" in process.communicate()[1] and not process.returncode for process in first_runs)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert "compiling" not in run(*learn[1:], "a", **outside).stderr
    assert run("-m", "rulegen", "predict", "a", penguins, **outside).stdout.count("\n") == 345
    assert "CASE" in run("-m", "rulegen", "emit", "a", "--to", "sqlite", **outside).stdout
    assert "<html" in run("-m", "rulegen", "report", "a", penguins, **outside).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs XDG_CACHE_HOME")
def test_a_kernel_runs_and_says_what_to_do_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "__pycache__").touch()
    (script := tmp_path / "script.py").write_text(
        "from rulegen.compiled import kernel\n"
        "def twice(x): return 2 * x\n"
        "twice.__module__ = 'rulegen.example'\n"
        "print(kernel(twice)(21))\n"
    )
    done = run(script, env=os.environ | {"XDG_CACHE_HOME": str(script), "NUMBA_CACHE_DIR": ""})
    assert done.stdout == "42\n"
    assert "set NUMBA_CACHE_DIR" in done.stderr


@pytest.mark.parametrize(
    "arguments", [["--help"], ["check", RULES], ["fmt", "--check", RULES], ["emit", RULES, "--to", "python"]]
)
def test_commands_without_data_import_nothing_heavy(arguments):
    done = run("-X", "importtime", "-m", "rulegen", *arguments)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "numba"}


def test_scoring_does_not_import_numba(penguins):
    done = run("-X", "importtime", "-m", "rulegen", "evaluate", RULES, penguins)
    assert "accuracy" in done.stdout
    assert "numba" not in done.stderr.split()  # some modules of pandas have it in their names


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = run("-m", "rulegen", "emit", RULES, "--to", "python", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize(("command", "status"), [('check "$1" >&-', 0), ('consult "$1" <&-', 2)])
def test_a_stream_may_be_closed_from_the_start(command, status):
    shell = ["sh", "-c", f'"$0" -m rulegen {command}', sys.executable, RULES]
    done = subprocess.run(shell, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on file size")
def test_a_failed_write_is_an_error_and_leaves_the_old_file(tmp_path):
    import resource

    (output := tmp_path / "model.py").write_text("old")
    done = run(
        *("-B", "-m", "rulegen", "emit", RULES, "--to", "python", "-o", output),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (done.returncode, done.stderr) == (2, f"error: cannot write {output}: file too large\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("output", "cause"), [("absent/a.rules", "no such file"), (".", "is a directory")])
def test_an_output_that_cannot_be_written_is_refused_before_the_work(tmp_path, penguins, output, cause):
    done = run("-m", "rulegen", "learn", penguins, "-o", output, cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: cannot write {output}: {cause}")


def test_an_interrupt_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.rules").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
