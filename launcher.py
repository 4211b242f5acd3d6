"""What `./run` does: keep `.venv` in step with the pins, then run Argumark in it.

Uses only the standard library, and writes only to standard error.
"""

import fcntl
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / "bin" / "python"
CONSTRAINTS = ROOT / "constraints.txt"
# uv does not read pip's variables, and a mirror or a wheel folder is usually set in those.
PIP_TO_UV = {"PIP_INDEX_URL": "UV_DEFAULT_INDEX", "PIP_CERT": "SSL_CERT_FILE"}
# Where the pins have wheels. `bash .ci/run systems` asks the resolver.
OLDEST_GLIBC, OLDEST_MACOS = (2, 28), (14, 0)


def main(arguments: list[str]) -> None:
    # Without cached bytecode, every start would compile Django and torch again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    follow_python()
    if arguments[:1] == ["test"]:
        prepare_tests()
        os.chdir(ROOT)
        os.execv(PYTHON, [str(PYTHON), "-m", "pytest", *arguments[1:]])
    prepare_environment("team")
    os.execv(PYTHON, [str(PYTHON), "-P", "-m", "argumark", *arguments])


def follow_python() -> None:
    """`run` starts another Python than the environment's only if named, or if that is unfit.

    An upgrade of the system can also put a new version behind the environment's own link.
    """
    packages = ENVIRONMENT / "lib" / f"python3.{sys.version_info.minor}"
    with _locked():
        is_same = PYTHON.resolve() == Path(sys.executable).resolve() and packages.exists()
        if PYTHON.exists() and not is_same:
            check_system()
            say(f"{ENVIRONMENT} was made with another Python, so it is made again.")
            _create_environment(afresh=True)


def check_system() -> None:
    machine = platform.machine()
    if platform.system() == "Darwin":
        fits = machine == "arm64" and _numbers(platform.mac_ver()[0]) >= OLDEST_MACOS
    else:
        library, version = platform.libc_ver()
        has_glibc = library == "glibc" and _numbers(version) >= OLDEST_GLIBC
        fits = has_glibc and machine in ("x86_64", "aarch64")
    if not fits:
        sys.exit(
            "Argumark's packages exist only for 64-bit Linux with glibc 2.28 or newer, and for "
            "macOS 14 or newer with an Apple silicon Python, so install Docker and see "
            "docs/deployment.md."
        )


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


@contextmanager
def _locked() -> Iterator[None]:
    """Two commands may be started together."""
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def prepare_tests() -> None:
    prepare_environment("dev")
    if any(map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser"))):
        return
    is_debian_root = os.geteuid() == 0 and Path("/etc/debian_version").exists()
    if is_debian_root and succeeds("apt-get", "update", "-qq"):
        os.environ["DEBIAN_FRONTEND"] = "noninteractive"
        if succeeds("apt-get", "install", "-qq", "--no-install-recommends", "chromium"):
            return
    if not succeeds(PYTHON, "-m", "playwright", "install", "chromium"):
        sys.exit("The tests need a browser. Install Chromium, so that `chromium` is on the PATH.")


def prepare_environment(extra: str) -> None:
    pins = hashlib.sha256(os.fsencode(ROOT))
    pins.update(CONSTRAINTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes())
    stamp = ENVIRONMENT / f"installed-{extra}"
    with _locked():
        if PYTHON.exists() and stamp.exists() and stamp.read_text() == pins.hexdigest():
            return
        check_system()
        say(f"Installing Argumark's packages into {ENVIRONMENT}. The first time takes minutes.")
        if not ((ENVIRONMENT / "bin" / "uv").exists() and PYTHON.exists()):
            _create_environment(afresh=not PYTHON.exists())  # its Python may be gone
        install(ENVIRONMENT, "--editable", f"{ROOT}[{extra}]")
        for each in {"team", extra}:  # the development packages include the others
            (ENVIRONMENT / f"installed-{each}").write_text(pins.hexdigest())


def _create_environment(afresh: bool) -> None:
    if not succeeds(sys.executable, "-m", "venv", *(["--clear"] if afresh else []), ENVIRONMENT):
        sys.exit("Python could not make an environment. On Debian or Ubuntu, install python3-venv.")
    if not succeeds(PYTHON, "-m", "pip", "install", "--quiet", pinned("uv")):
        sys.exit("The installer could not be downloaded. Check the network, and run this again.")


def install(environment: Path, *requirements: str) -> None:
    """Install at the pinned versions, with the build of torch that suits this computer."""
    _install_torch(environment)
    if not _uv_install(environment, "--constraints", CONSTRAINTS.name, *requirements):
        sys.exit("The packages could not be installed, for the reason above.")


def _install_torch(environment: Path) -> None:
    """On Linux, PyPI's torch brings gigabytes of CUDA, which is of no use without a GPU."""
    if platform.system() != "Linux":
        return
    torch = ["--constraints", CONSTRAINTS.name, "torch"]
    if (backend := torch_backend()) != "cpu":
        sources = [["--torch-backend", backend]]
    else:
        links = os.environ.get("PIP_FIND_LINKS", "").split()
        sources = [["--no-index", "--no-deps", "--find-links", link] for link in links]
        sources.append(["--torch-backend", "cpu"])
    if not any(_uv_install(environment, *source, *torch) for source in sources):
        say("PyTorch's own index did not answer, so torch comes from PyPI, with CUDA.")


def torch_backend() -> str:
    """uv's `auto` goes by the driver alone, but builds after CUDA 12.6 lack the older cards.

    torch lists each build's compute capabilities in `torch.cuda.PYTORCH_RELEASES_CODE_CC`.
    """
    if not shutil.which("nvidia-smi"):
        return "cpu"
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    cards = subprocess.run(query, capture_output=True, text=True).stdout
    best = max(map(_numbers, re.findall(r"^\d+\.\d+$", cards, re.MULTILINE)), default=())
    return "auto" if best >= (7, 5) else "cu126" if best >= (5, 0) else "cpu"


def _uv_install(environment: Path, *arguments: str) -> bool:
    for pip_name, uv_name in PIP_TO_UV.items():
        if pip_name in os.environ:
            os.environ.setdefault(uv_name, os.environ[pip_name])
    uv = [ENVIRONMENT / "bin" / "uv", "--quiet", "--system-certs", "--directory", ROOT]
    return succeeds(*uv, "pip", "install", "--python", environment, *arguments)


def pinned(package: str) -> str:
    return re.findall(rf"^{package}==\S+", CONSTRAINTS.read_text(), re.MULTILINE)[0]


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode == 0


def say(message: str) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
