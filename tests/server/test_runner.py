"""`namkosh serve` in a subprocess."""

import http.client
import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest

import namkosh

COMMAND = [sys.executable, "-m", "namkosh", "serve"]
ROOT = Path(__file__).parents[2]
SENTENCE = "সুমন রংপুর মেডিকেল কলেজে পড়ে।"


@contextmanager
def run_serve_command(*options):
    command = [*COMMAND, "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
        try:
            first_line = process.stdout.readline()
            match = re.match(r"Serving at (http://127\.0\.0\.1:\d+/) ", first_line)
            assert match, first_line
            with httpx.Client(base_url=match[1], trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_signal_finishes_the_request_in_progress_and_logs_nothing(tmp_path, stop_signal):
    (tmp_path / "mine").symlink_to(ROOT / "src/namkosh/models/bn")
    (tmp_path / "people.csv").write_text("id,name\nstaff-7,সুমন\n", encoding="utf-8")
    namkosh.build_kb([tmp_path / "people.csv"], tmp_path / "people.kb")
    # This also compiles the kernels, which the command would otherwise report in its output.
    namkosh.create_app(["bn"], nested=True, kb=tmp_path / "people.kb")
    expected = namkosh.load("bn", nested=True, kb=tmp_path / "people.kb").tag(SENTENCE)
    options = "--model", "bn", "--model", tmp_path / "mine", "--nested", "--kb", tmp_path / "people.kb"
    with run_serve_command(*options) as (process, client):
        assert [model["name"] for model in client.get("/v1/models?xyzzy").json()["models"]] == ["bn", "mine"]
        body = json.dumps({"texts": [SENTENCE] * 1000}).encode()
        with closing(http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=30)) as connection:
            connection.request("POST", "/v1/tag", body[:9], {"Content-Length": str(len(body))})
            while "namkosh_waiting_requests 1.0" not in client.get("/metrics").text:
                pass
            process.send_signal(stop_signal)
            with pytest.raises(httpx.TransportError):
                while True:
                    client.get("/healthz")
            connection.send(body[9:])
            results = json.load(connection.getresponse())["results"]
        assert (process.wait(30), process.stdout.read()) == (0, "")
    assert [result["entities"] for result in results] == [[entity._asdict() for entity in expected]] * 1000
    assert [(entity.label, entity.link) for entity in expected] == [("PER", "staff-7"), ("ORG", None), ("LOC", None)]


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_signal_inside_a_finalizer_during_startup_stops_the_command(stop_signal):
    """Python discards exceptions in finalizers, of which compilation runs thousands."""
    script = f"""if True:
        import signal, sys
        from namkosh import cli, server
        class Finalizer:
            def __del__(self):
                signal.raise_signal({stop_signal.value})
        def create_app(*arguments, **options):
            print("loading", flush=True)
            Finalizer()
            sys.exit("the signal was lost")
        server.create_app = create_app
        sys.argv = ["namkosh", "serve", "--port", "0"]
        cli.main()
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout, result.stderr) == (0, "loading\n", "")


def test_default_models_are_compiled_before_the_first_request():
    script = """if True:
        import gc, sys, namkosh
        from fastapi.testclient import TestClient
        from numba.core.dispatcher import Dispatcher
        from namkosh.server.page_results import PAGE_MEDIA_TYPE
        def count_compiled_kernels():
            return sum(len(value.overloads) for value in gc.get_objects() if issubclass(type(value), Dispatcher))
        client = TestClient(namkosh.create_app())
        names = [model["name"] for model in client.get("/v1/models").json()["models"]]
        initial_count = count_compiled_kernels()
        text = open(sys.argv[1], encoding="utf-8").read()
        for name in names:
            for texts in ([text], text.splitlines() * 50, [""], ["abc"]):
                for accept in ("application/json", PAGE_MEDIA_TYPE):
                    body = {"texts": texts, "model": name}
                    client.post("/v1/tag", json=body, headers={"Accept": accept}).raise_for_status()
        print(*names, initial_count > 0, count_compiled_kernels() - initial_count)
    """
    result = subprocess.run([sys.executable, "-c", script, ROOT / "examples/news.txt"], capture_output=True, text=True)
    assert result.stdout == "auto bn as si hi brx True 0\n", result.stderr


def test_busy_port_gives_one_error_message():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        result = subprocess.run([*COMMAND, "--port", str(port)], capture_output=True, text=True, timeout=60)
    message = "another program is using this port. Stop it, or choose another with --port"
    assert (result.returncode, result.stderr) == (1, f"namkosh: 127.0.0.1:{port}: {message}.\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"port": 70_000}, "port is out of range"),
        ({"host": ""}, "host is empty"),
        ({"port": 0, "models": ["bengali"]}, "^bengali: .*model"),
        ({"port": 0, "models": ["bn", "old/bn"]}, "also called 'bn'"),
    ],
)
def test_invalid_arguments_name_the_cause(arguments, cause):
    with pytest.raises(namkosh.NamkoshError, match=cause):
        namkosh.serve(**arguments)
