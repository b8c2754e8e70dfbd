"""Temporary installations of Bookwheel, their servers, and the cache of prepared ones."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit
from uuid import uuid4

import psutil
import psycopg

from benchmarks.client import SiteClient
from benchmarks.common import PROJECT_ROOT, Options, ProcessResult, measure_process
from bookwheel.processes import fetch_health_status

SERVER_VARIABLES = {
    "BOOKWHEEL_WIDGET_ORIGINS": "https://catalogue.example.edu",
    **dict.fromkeys(("BOOKWHEEL_API_RATE", "BOOKWHEEL_VISITOR_RATE", "BOOKWHEEL_WIDGET_RATE"), "100000/minute"),
}
"""Enables related works, and raises the rate limits above what one client can send."""


@dataclass(frozen=True)
class Server:
    """A running `bookwheel up`."""

    port: int
    supervisor: psutil.Process
    startup_seconds: float

    def find_web_processes(self) -> list[psutil.Process]:
        web_servers = (child for child in self.supervisor.children() if "granian" in child.cmdline())
        return [process for web_server in web_servers for process in web_server.children()]

    def find_background_processes(self) -> list[psutil.Process]:
        """Return the workers and the scheduler."""
        return [child for child in self.supervisor.children() if "granian" not in child.cmdline()]


def sum_cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in processes)


class Installation:
    """Bookwheel in a temporary directory, controlled through its commands.

    It uses SQLite or, given `server_url`, a temporary database on that PostgreSQL server. It is empty, or a copy of
    the installation that `save_snapshot` stored at `snapshot_path`.
    """

    def __init__(self, snapshot_path: Path | None = None, server_url: str = "", **environment_variables: str) -> None:
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="bookwheel-bench-")
        self._server_url, self._database_name = server_url, f"bookwheel_bench_{uuid4().hex}"
        self.directory = Path(self._temporary_directory.name)
        self.environment = {**os.environ, **SERVER_VARIABLES, "BOOKWHEEL_DATA_DIR": str(self.directory / "data")}
        self.environment |= environment_variables
        if snapshot_path:
            shutil.copytree(snapshot_path, self.environment["BOOKWHEEL_DATA_DIR"], dirs_exist_ok=True)
        if server_url:
            self.environment["DATABASE_URL"] = urlsplit(server_url)._replace(path=f"/{self._database_name}").geturl()
            template_name = _get_template_name(snapshot_path) if snapshot_path else "template1"
            self._execute_on_server(f"CREATE DATABASE {self._database_name} TEMPLATE {template_name}")
        self.run_command("migrate")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        if self._server_url:
            self._execute_on_server(f"DROP DATABASE {self._database_name} WITH (FORCE)")
        self._temporary_directory.cleanup()

    def save_snapshot(self, path: Path) -> None:
        """Copy the data directory to `path`, and a PostgreSQL database to a template database named after `path`."""
        if self._server_url:
            self._execute_on_server(f"DROP DATABASE IF EXISTS {_get_template_name(path)}")
            self._execute_on_server(f"CREATE DATABASE {_get_template_name(path)} TEMPLATE {self._database_name}")
        partial_path = path.with_name(f"{path.name}.partial")
        shutil.copytree(self.environment["BOOKWHEEL_DATA_DIR"], partial_path, dirs_exist_ok=True)
        partial_path.rename(path)

    def run_command(self, *arguments: object) -> ProcessResult:
        return measure_process(sys.executable, "-m", "bookwheel", *arguments, environment=self.environment)

    def measure_step(self, function_name: str, *arguments: object) -> ProcessResult:
        """Call `function_name` of `benchmarks.steps` in a process of this installation."""
        command = sys.executable, "-m", "benchmarks.steps", function_name, *arguments
        return measure_process(*command, environment=self.environment)

    def run_step(self, function_name: str, *arguments: object) -> Any:
        """Return the result of `measure_step`'s function."""
        return json.loads(self.measure_step(function_name, *arguments).stdout)

    def create_clients(self, server: Server, usernames: Iterable[str]) -> list[SiteClient]:
        """Return an API client for each of `usernames`, creating the users that do not exist."""
        return [SiteClient(server.port, row) for row in self.run_command("api_token", "--create", *usernames).csv_rows]

    @contextmanager
    def run_server(self) -> Iterator[Server]:
        with socket.create_server(("127.0.0.1", 0)) as probe_socket:
            port = probe_socket.getsockname()[1]
        command = [sys.executable, "-m", "bookwheel", "up", f"--port={port}"]
        log_path, start_time = self.directory / "up.log", time.perf_counter()
        with (
            log_path.open("w") as log_file,
            subprocess.Popen(command, env=self.environment, cwd=PROJECT_ROOT, stderr=log_file) as process,
        ):
            try:
                while fetch_health_status("127.0.0.1", port) != 200:
                    if process.poll() is not None:
                        raise RuntimeError(f"`up` exited with status {process.returncode}.")
                    time.sleep(0.02)
                yield Server(port, psutil.Process(process.pid), time.perf_counter() - start_time)
            except Exception as error:
                error.add_note(f"The end of the server's log:\n{log_path.read_text()[-3000:]}")
                raise
            finally:
                process.terminate()

    def _execute_on_server(self, statement: str) -> None:
        with psycopg.connect(self._server_url, autocommit=True) as connection:
            connection.execute(statement)


@contextmanager
def open_cached_installation(
    snapshot_path: Path | None,
    populate: Callable[[Installation], object],
    server_url: str = "",
    base_path: Path | None = None,
    **environment_variables: str,
) -> Iterator[Installation]:
    """Yield a copy of `snapshot_path`. If it is missing, `populate` an empty installation or a copy of `base_path`."""
    existing_path = snapshot_path if snapshot_path and snapshot_path.exists() else None
    with Installation(existing_path or base_path, server_url, **environment_variables) as installation:
        if not existing_path:
            populate(installation)
            if snapshot_path:
                installation.save_snapshot(snapshot_path)
        yield installation


@contextmanager
def open_catalogue(
    options: Options, name: str, catalogue_path: Path, *, in_process: bool = False
) -> Iterator[Installation]:
    """Yield an installation in which `catalogue_path` is imported, embedded and indexed, once for each `name`.

    With `in_process`, this process's Django models read its database.
    """

    def populate(installation: Installation) -> None:
        installation.run_command("download_text_model")  # Other commands would run without the model.
        installation.run_command("import_resources", catalogue_path)
        installation.run_step("index_catalogue")

    variables = {"BOOKWHEEL_DATA_DIR": os.environ["BOOKWHEEL_DATA_DIR"]} if in_process else {}
    with open_cached_installation(options.cache_directory / name, populate, "", None, **variables) as installation:
        yield installation


def _get_template_name(snapshot_path: Path) -> str:
    return f"bookwheel_bench_snapshot_{zlib.crc32(bytes(snapshot_path)):x}"
