"""What the benchmarks share: the build, timed commands, targets and a Ceph cluster."""

import contextlib
import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build-test"
WALLPROF = BUILD / "wallprof"
STOP_ALL = BUILD / "bench/stop_all"
TARGETS = BUILD / "tests"
WITHOUT_PERF = [TARGETS / "sandbox", "perf_event_open", WALLPROF]
MODES = {
    "Perf events": [TARGETS / "sandbox", "bpf", WALLPROF],
    "Peeks": [TARGETS / "chatter", WALLPROF],
    "Stops": WITHOUT_PERF,
}
CEPH_PACKAGES = ["ceph-osd", "ceph-mon", "ceph-common"]

Command = Sequence[str | int | Path]


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def prepare(*packages: str) -> None:
    """Installs what is missing, and builds wallprof and the targets."""
    script = """set -e; source "$0/scripts/common.sh"
        install_listed "$root/scripts/packages" "$root/tests/support/packages"
        install_packages "$@"; build "$root/build-test" -Dtests=true"""
    subprocess.run(["bash", "-c", script, ROOT, *packages], check=True)
    os.environ.pop("DEBUGINFOD_URLS", None)


@dataclass
class Cost:
    wall_s: float
    cpu_s: float


def measure(command: Command) -> Cost:
    """Runs a command to its end, with its output thrown away."""
    start = time.perf_counter()
    process = subprocess.Popen(words(command), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(wall_s, usage.ru_utime + usage.ru_stime)


def alternate(runs: int, *commands: Command) -> list[Cost]:
    """The median cost of each command, over runs that take turns."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [
        Cost(statistics.median(c.wall_s for c in costs), statistics.median(c.cpu_s for c in costs))
        for costs in zip(*rounds)
    ]


def output(command: Command) -> str:
    return subprocess.run(words(command), stdout=subprocess.PIPE, text=True, check=True).stdout


def unpack(package: str, folder: str | Path) -> None:
    """Puts a Debian package's files in a folder, without installing it."""
    output(["sh", "-c", 'cd "$1" && apt-get -qq download "$0" && dpkg -x "$0"_*.deb .', package, folder])


def peak_megabytes(command: Command) -> float:
    """Through time(1), since a child of ours would start with our own peak."""
    with tempfile.NamedTemporaryFile("r") as result:
        measure(["time", "-f", "%M", "-o", result.name, *command])
        return int(result.read()) / 1024


@contextlib.contextmanager
def running(command: Command) -> Iterator[subprocess.Popen[str]]:
    """Keeps a command running, in a process group of its own."""
    with subprocess.Popen(
        words(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, process_group=0
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def target(name: str, *arguments: str | int) -> Iterator[subprocess.Popen[str]]:
    """One of the tests' targets, once it is ready. `communicate()` ends it and has its say."""
    with running([TARGETS / name, *arguments]) as process:
        assert process.stdout and process.stdout.readline() == "ready\n"
        yield process


@dataclass
class Ceph:
    osd_pid: int
    configuration: Path

    def load(self, seconds: int) -> Command:
        options = f"-p bench bench {seconds} write -b 4096 -t 8 --no-cleanup"
        return ["rados", "-c", self.configuration, *options.split()]


@contextlib.contextmanager
def ceph() -> Iterator[Ceph]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        try:
            subprocess.run([ROOT / "bench/start-ceph", folder], check=True)
            yield Ceph(int((folder / "osd.pid").read_text()), folder / "ceph.conf")
        finally:
            for pid_file in folder.glob("*.pid"):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(pid_file.read_text()), signal.SIGKILL)


def row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def heading(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")
