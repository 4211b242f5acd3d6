"""`./run`, with stand-ins for other Pythons, systems and graphics cards."""

import platform
import shutil
import subprocess
import sys

import pytest

import launcher


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def python(path, minor, flags=""):
    """Answers a question as that version would, and prints its name in place of launching."""
    pretend = f"import sys; sys.version_info = (3, {minor}, 0); sys.abiflags = '{flags}'"
    answer = f'exec "{sys.executable}" -S -c "{pretend}; exec(sys.argv[1])" "$2"'
    return script(path, f'[ "$1" = -c ] && {answer}\necho {minor}')


@pytest.fixture
def run(tmp_path):
    (tmp_path / "bin").mkdir()
    for tool in ("dirname", "readlink"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    command = shutil.copy(launcher.ROOT / "run", tmp_path)
    return lambda **variables: subprocess.run(
        [command], env={"PATH": tmp_path / "bin", **variables}, capture_output=True, text=True
    )


@pytest.mark.parametrize(("minor", "flags"), [(10, ""), (15, ""), (14, "t")])
def test_a_python_without_wheels_is_passed_over(run, tmp_path, minor, flags):
    python(tmp_path / "bin/python3", minor, flags)
    python(tmp_path / ".venv/bin/python", minor, flags)
    refused = run()
    assert refused.returncode == 1
    assert refused.stderr.startswith("Argumark needs Python 3.11 to 3.14: install one")
    python(tmp_path / "bin/python3.12", 12)
    assert run().stdout == "12\n"


def test_the_environments_python_is_kept_unless_another_is_named(run, tmp_path):
    python(tmp_path / "bin/python3", 14)
    python(tmp_path / ".venv/bin/python", 11)
    assert run().stdout == "11\n"
    assert run(PYTHON="python3").stdout == "14\n"
    refused = run(PYTHON=python(tmp_path / "newest", 15))
    assert (refused.stdout, "is not Python 3.11 to 3.14" in refused.stderr) == ("", True)


def test_only_another_python_makes_the_environment_again(tmp_path, monkeypatch):
    link, commands = tmp_path / "python", []
    monkeypatch.setattr(launcher, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(launcher, "PYTHON", link)
    monkeypatch.setattr(launcher, "succeeds", lambda *command: not commands.append(command))
    link.symlink_to(sys.executable)
    launcher.follow_python()  # the link leads here, but the packages are another version's
    assert "--clear" in commands[0]
    commands.clear()
    (tmp_path / f"lib/python3.{sys.version_info.minor}").mkdir(parents=True)
    launcher.follow_python()
    assert not commands
    link.unlink()
    python(link, 15)
    launcher.follow_python()
    assert commands[0] == (sys.executable, "-m", "venv", "--clear", tmp_path)


@pytest.mark.parametrize(
    ("system", "machine", "too_old", "fitting"),
    [
        ("Darwin", "arm64", "13.7.1", "14.0"),
        ("Darwin", "x86_64", "15.1", None),
        ("Linux", "aarch64", "2.17", "2.28"),
        ("Linux", "x86_64", "", "2.41"),
        ("Linux", "armv7l", "2.36", None),
    ],
)
def test_a_system_without_wheels_is_told_so(monkeypatch, system, machine, too_old, fitting):
    def check(version):
        monkeypatch.setattr(platform, "mac_ver", lambda: (version,))
        monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", version))
        launcher.check_system()

    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with pytest.raises(SystemExit, match="install Docker"):
        check(too_old)
    if fitting:
        check(fitting)


@pytest.mark.parametrize(
    ("listed", "backend"),
    [
        ("12.0", "auto"),
        ("7.5", "auto"),
        ("7.0", "cu126"),
        ("3.5\n6.1", "cu126"),
        ("3.7", "cpu"),
        ("NVML library version: 580.95", "cpu"),
    ],
)
def test_torch_is_a_build_that_has_the_card(tmp_path, monkeypatch, listed, backend):
    monkeypatch.setenv("PATH", str(script(tmp_path / "nvidia-smi", f"echo '{listed}'").parent))
    assert launcher.torch_backend() == backend
