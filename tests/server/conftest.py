"""Real servers on free loopback ports. Each runs in a thread, so that a test can serve a stub model."""

import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

import namkosh
from namkosh.server import Limits
from namkosh.server.runner import create_listener
from namkosh.text.spans import Prediction


@contextmanager
def run_app(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with create_listener("127.0.0.1", 0) as listener:
        base_url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=base_url, trust_env=False, timeout=60) as client:
                assert client.get("/healthz").json() == {"status": "ok"}
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def models():
    return {"auto": namkosh.load(), "bn": namkosh.load("bn", nested=True)}


@pytest.fixture(scope="session")
def client(models):
    with run_app(namkosh.create_app(models)) as client:
        yield client


@pytest.fixture
def start_server():
    """Return a function that serves a model under the name "custom", with the given limits, and returns a client."""
    with ExitStack() as stack:

        def start_server(model, **limits):
            return stack.enter_context(run_app(namkosh.create_app({"custom": model}, limits=Limits(**limits))))

        yield start_server


class StubModel:
    """Returns `entities_by_text`. It blocks on the text "wait", and raises on a text that starts with "fail"."""

    name = "stub@1"
    lang = "bn"
    labels = available_labels = ("PER",)
    kb = None

    def __init__(self):
        self.entities_by_text = {}
        self.unblock_event = threading.Event()
        self.n_blocked_calls = 0

    def tag_batch(self, texts, dates=None):
        if texts[0].strip() == "wait":
            self.n_blocked_calls += 1
            assert self.unblock_event.wait(60)
        if texts[0].startswith("fail"):
            raise ValueError(texts[0])
        return [self.entities_by_text.get(text, []) for text in texts], [self.lang] * len(texts)

    def predict_examples(self, examples, dates=None):
        entity_lists, _ = self.tag_batch([example.text for example in examples])
        for example, entities in zip(examples, entity_lists, strict=True):
            yield Prediction(example, self.lang, self.name, entities)


@pytest.fixture
def stub_model(start_server):
    """Depend on `start_server`, so that blocked requests are released before the server shuts down."""
    model = StubModel()
    yield model
    model.unblock_event.set()
