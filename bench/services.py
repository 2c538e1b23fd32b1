"""Real services to profile, each on loopback in a folder of its own, and a load for each."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import Command

PACKAGES = {
    "ceph": harness.CEPH_PACKAGES,
    "mariadb": ["mariadb-server-core", "mariadb-client-core", "sysbench"],
    "postgresql": ["postgresql"],
    "redis": ["redis-tools"],
    "nginx": ["openssl", "wrk"],
}
AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups".split() if os.geteuid() == 0 else []


@dataclass
class Service:
    pid: int
    folder: Path
    load: Callable[[int], Command]  # For that many seconds.


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def succeeds(command: Command) -> None:
    """Repeats a command, which fails for as long as a server is starting."""
    deadline = time.monotonic() + 60
    while (result := subprocess.run(harness.words(command), input=b"", capture_output=True)).returncode:
        if time.monotonic() > deadline:
            sys.exit(f"{command[0]} keeps failing: {result.stderr.decode()}")
        time.sleep(0.2)


def ceph(_: Path) -> Iterator[Service]:
    with harness.ceph() as cluster:
        yield Service(cluster.osd_pid, cluster.configuration.parent, cluster.load)


def mariadb(folder: Path) -> Iterator[Service]:
    options = ["--no-defaults", f"--datadir={folder}/data", f"--log-error={folder}/log"]
    path = folder / "socket"
    succeeds([*AS_NOBODY, "mariadb-install-db", *options])
    serve = ["/usr/sbin/mariadbd", *options, f"--socket={path}", "--skip-networking", "--skip-grant-tables"]
    with harness.running([*AS_NOBODY, *serve]) as server:
        succeeds(["mariadb", "--no-defaults", "-S", path, "-e", "create database sbtest"])
        sysbench = "sysbench oltp_read_write --table-size=100000 --threads=8".split()
        sysbench.append(f"--mysql-socket={path}")
        succeeds([*sysbench, "prepare"])
        yield Service(server.pid, folder, lambda seconds: [*sysbench, f"--time={seconds}", "run"])


def postgresql(folder: Path) -> Iterator[Service]:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    succeeds([*AS_NOBODY, programs / "initdb", "-N", "-U", "bench", folder / "data"])
    serve: Command = [programs / "postgres", "-D", folder / "data", "-k", folder, "-h", ""]
    with harness.running([*AS_NOBODY, *serve, "-c", "log_min_messages=panic"]) as server:
        pgbench: Command = [programs / "pgbench", "-h", folder, "-U", "bench", "postgres"]
        succeeds([*pgbench, "-i", "-s", 2])
        yield Service(server.pid, folder, lambda seconds: [*pgbench, "-n", "-c", 4, "-T", seconds])


def redis(folder: Path) -> Iterator[Service]:
    path = folder / "socket"
    program = folder / "redis-server"  # One program is both, by its name.
    program.symlink_to("/usr/bin/redis-check-rdb")
    serve = f"{program} --port 0 --unixsocket {path} --dir {folder} --logfile log".split()
    with harness.running(serve) as server:
        succeeds(["redis-cli", "-s", path, "ping"])
        load: Command = ["redis-benchmark", "-s", path, "-n", 5000, "-P", 8, "-l", "-q"]
        yield Service(server.pid, folder, lambda seconds: ["timeout", "--foreground", seconds, *load])


def nginx(folder: Path) -> Iterator[Service]:
    """Over TLS, which runs OpenSSL's assembly."""
    port = free_port()
    url = f"https://127.0.0.1:{port}/page"
    succeeds(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost "
        f"-keyout {folder}/key -out {folder}/certificate".split()
    )
    harness.unpack("nginx", folder)  # Installing it would start a server on port 80.
    users = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temporaries = " ".join(f"{user}_temp_path {user};" for user in users)
    (folder / "page").write_bytes(os.urandom(20_000))
    (folder / "nginx.conf").write_text(
        f"""daemon off; pid pid; events {{}}
        http {{ access_log off; keepalive_requests 20; {temporaries}
            server {{ listen 127.0.0.1:{port} ssl;
            ssl_certificate certificate; ssl_certificate_key key; root {folder}; }} }}"""
    )
    serve: Command = [folder / "usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "log"]
    with harness.running(serve) as server:
        succeeds(["openssl", "s_client", "-connect", f"127.0.0.1:{port}", "-brief", "-nocommands"])
        yield Service(server.pid, folder, lambda seconds: ["wrk", "-t", 1, "-c", 8, "-d", seconds, url])


SERVICES = {start.__name__: start for start in (ceph, mariadb, postgresql, redis, nginx)}


@contextlib.contextmanager
def started(name: str) -> Iterator[Service]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chmod(folder, 0o755)
        if AS_NOBODY:
            shutil.chown(folder, "nobody")
        with contextlib.contextmanager(SERVICES[name])(Path(folder)) as service:
            yield service
