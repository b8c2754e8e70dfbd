"""Deployment settings and commands, tested in subprocesses."""

import email
import os
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest
import requests
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Mailbox

from tests.helpers import wait_until
from tests.services import ROOT, find_free_port, is_port_listening

SITE_URL = "https://books.example.edu"


def test_deploy_checks_pass_behind_tls_proxy(make_machine):
    assert "no issues" in make_machine(BOOKWHEEL_SITE_URL=SITE_URL).run_command(
        "check", "--deploy", "--fail-level=WARNING"
    )


def test_tls_proxy_settings_redirect_http_and_validate_host(make_installation):
    machine = make_installation(BOOKWHEEL_SITE_URL=SITE_URL)
    machine.start_server()
    login_url = f"{machine.url}/accounts/login/"
    assert requests.get(login_url, allow_redirects=False).headers["Location"] == f"{SITE_URL}/accounts/login/"
    proxied_response = requests.get(login_url, headers={"Host": "books.example.edu", "X-Forwarded-Proto": "https"})
    assert (proxied_response.status_code, "Secure" in proxied_response.headers["Set-Cookie"]) == (200, True)
    assert requests.get(login_url, headers={"Host": "other.example", "X-Forwarded-Proto": "https"}).status_code == 400


@pytest.mark.parametrize(("site_url", "expected_ip"), [(SITE_URL, "192.0.2.2"), ("", "127.0.0.1")])
def test_client_ip_trusts_only_configured_proxies(make_machine, site_url, expected_ip):
    code = """
from allauth.account.adapter import get_adapter
from django.test import RequestFactory
from rest_framework.throttling import BaseThrottle
request = RequestFactory().get("/", headers={"X-Forwarded-For": "192.0.2.1, 192.0.2.2"})
print(get_adapter().get_client_ip(request), BaseThrottle().get_ident(request))
"""
    assert make_machine(BOOKWHEEL_SITE_URL=site_url).run_python(code).split() == [expected_ip, expected_ip]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BOOKWHEEL_SITE_URL", "books.example.edu"),
        ("BOOKWHEEL_SITE_URL", "https://example.edu/books"),
        ("BOOKWHEEL_MAIL_URL", "user:hidden@mail.example.edu"),
        ("DATABASE_URL", "mysql://user:hidden@127.0.0.1/books"),
        ("REDIS_URL", "rediss://:hidden@127.0.0.1/0?ssl_cert_reqs=none"),
        ("REDIS_URL", "rediss://:hidden@127.0.0.1/0?ssl_check_hostname=false"),
        ("REDIS_URL", "rediss://:hidden@127.0.0.1/0?ssl_ca_certs=/no/such/file.pem"),
    ],
)
def test_invalid_url_error_names_variable_and_omits_password(make_machine, name, value):
    result = make_machine(**{name: value}).try_command("migrate")
    assert result.returncode == 1
    assert result.stderr.startswith(f"{name} must")
    assert "hidden" not in result.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BOOKWHEEL_API_RATE", "1200"),
        ("BOOKWHEEL_BACKUPS_KEPT", "-1"),
        ("BOOKWHEEL_JOB_LEASE", "0"),
        ("BOOKWHEEL_PROXIES", "one"),
        ("BOOKWHEEL_TIME_ZONE", "Europe"),
        ("BOOKWHEEL_TIME_ZONE", "Europe/Atlantis"),
    ],
)
def test_invalid_setting_error_names_variable_and_value(make_machine, name, value):
    result = make_machine(**{name: value}).try_command("migrate")
    assert (result.returncode, result.stderr.startswith(f"{name} must"), value in result.stderr) == (1, True, True)


def test_ipv6_site_url_is_an_allowed_host(make_machine):
    code = """
from django.test import RequestFactory
print(RequestFactory().get("/", headers={"Host": "[2001:db8::1]:8000"}).get_host())
"""
    assert make_machine(BOOKWHEEL_SITE_URL="http://[2001:db8::1]:8000").run_python(code).strip() == "[2001:db8::1]:8000"


def test_failed_request_is_logged_with_its_route_and_without_its_path(make_machine):
    code = """
import contextlib, io, logging
from django.test import Client
logging.root.handlers[0].setStream(stream := io.StringIO())
with contextlib.suppress(Exception):  # The database has no tables.
    Client(headers={"Host": "localhost"}).get("/unsubscribe/" + "Private" + "Secret/")
print(stream.getvalue())
"""
    log_text = make_machine().run_python(code)
    assert "Internal Server Error: /unsubscribe/<slug:secret>/" in log_text
    assert "PrivateSecret" not in log_text


def test_test_mail_command_delivers_or_reports_error(make_machine, tmp_path):
    server = Controller(Mailbox(tmp_path / "mail"), "127.0.0.1", find_free_port())
    machine = make_machine(
        BOOKWHEEL_MAIL_URL=f"smtp://127.0.0.1:{server.port}",
        BOOKWHEEL_MAIL_FROM="Library <library@example.edu>",
        BOOKWHEEL_OPERATOR_EMAIL="operator@example.edu",
    )
    assert f"The mail server at 127.0.0.1:{server.port} did not take" in machine.try_command("test_mail").stderr
    server.start()
    try:
        machine.run_command("test_mail")
    finally:
        server.stop()
    [message] = [email.message_from_bytes(path.read_bytes()) for path in (tmp_path / "mail" / "new").iterdir()]
    assert (message["From"], message["To"]) == ("Library <library@example.edu>", "operator@example.edu")


def test_secret_key_mismatch_blocks_start_until_reset(make_installation, make_machine):
    first_machine = make_installation("postgresql")
    first_machine.start_server()
    second_machine = make_machine(DATABASE_URL=first_machine.environment["DATABASE_URL"])
    assert "the same BOOKWHEEL_SECRET_KEY" in second_machine.try_command("worker", "quick").stderr
    second_machine.run_command("forget_secret_key")
    second_machine.start_server()


def test_up_initializes_serves_and_exits_cleanly_on_sigint(make_machine):
    machine = make_machine()
    supervisor = machine.start_server("up")
    wait_until(lambda: machine.try_command("status").returncode == 0, 120)
    assert "Choose another with --port" in machine.try_command("up", "--port", machine.port).stderr
    machine.run_command("add_researcher", "grace")
    assert f"grace,{machine.url}/accounts/" in machine.try_command("sign_in_link", "grace").stdout
    os.killpg(supervisor.pid, signal.SIGINT)
    assert supervisor.wait(30) == 0
    wait_until(lambda: not list_live_processes(supervisor.pid), 10)
    assert not is_port_listening(machine.port)
    assert machine.log_path.read_text().split("\n") == [
        "",
        f"Bookwheel is at {machine.url}/",
        f"Its data is in {machine.data_directory}",
        "This library has no librarian yet. In another terminal, run: bookwheel add_librarian USERNAME",
        "Ctrl-C stops it.",
        "",
    ]


def test_killed_server_leaves_no_process_and_frees_its_port(make_installation):
    machine, port = make_installation(), find_free_port()
    for command in ("web", "up"):
        server = machine.start_server(command, port)
        if command == "up":
            wait_until(lambda: "Ctrl-C stops it" in machine.log_path.read_text())
        assert len(list_live_processes(server.pid)) >= {"web": 2, "up": 6}[command]
        server.kill()
        wait_until(lambda group_id=server.pid: not list_live_processes(group_id))
        assert not is_port_listening(port)


def test_processes_import_nothing_from_working_directory(make_installation, tmp_path):
    machine = make_installation()
    machine.working_directory = tmp_path / "working-directory"
    for package in ("bookwheel", "numpy"):
        (machine.working_directory / package).mkdir(parents=True)
        (machine.working_directory / package / "__init__.py").write_text("raise RuntimeError('shadowing package')")
    machine.start_server("up")
    wait_until(lambda: machine.try_command("status").returncode == 0, 120)
    assert "shadowing package" not in machine.log_path.read_text()


def list_live_processes(group_id):
    rows = subprocess.check_output(["ps", "-A", "-o", "pgid=", "-o", "stat="], text=True).splitlines()
    return [row for row in rows if int(row.split()[0]) == group_id and "Z" not in row]


def test_wheel_from_fresh_checkout_has_exactly_the_sources_assets_and_compiled_catalogues(tmp_path):
    packages, assets = ["accounts", "bookwheel", "jobs", "library", "recommender"], ["static", "templates"]
    for directory in packages + assets:
        shutil.copytree(ROOT / directory, tmp_path / directory, ignore=shutil.ignore_patterns("__pycache__", "*.mo"))
    paths = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    expected = {str("bookwheel" / path if path.parts[0] in assets else path) for path in paths}
    expected |= {f"bookwheel/translations/locale/{code}/LC_MESSAGES/django.mo" for code in ("de", "es", "fr")}
    for pattern in (".gitignore", "README.md", "hatch_build.py", "pyproject.toml", "requirements*.txt"):
        for path in ROOT.glob(pattern):
            path.copy_into(tmp_path)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


@pytest.mark.parametrize("arguments", [["--help"], ["export_resources"], ["showmigrations"]])
def test_closed_output_pipe_exits_without_traceback(make_installation, arguments):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end, "wb") as output:
        command, environment = [sys.executable, "-m", "bookwheel", *arguments], make_installation().environment
        result = subprocess.run(command, env=environment, cwd=ROOT, stdout=output, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (128 + signal.SIGPIPE, "")


def test_help_lists_project_commands_without_database(make_machine):
    help_text = make_machine().run_command("--help")
    assert "  backup                  Writes everything in the database to one file." in help_text
    assert "sqlflush" not in help_text


def test_help_does_not_import_numpy(make_machine):
    import_log = make_machine(PYTHONPROFILEIMPORTTIME="1").try_command("--help").stderr
    assert " django.urls" in import_log
    assert " numpy" not in import_log
