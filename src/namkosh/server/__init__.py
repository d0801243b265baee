"""The HTTP service and its web page. FastAPI and Uvicorn are imported on first use."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from namkosh.errors import require_extra
from namkosh.server.limits import Limits

if TYPE_CHECKING:
    from fastapi import FastAPI

    from namkosh.io.files import PathLike
    from namkosh.model import Model

__all__ = ["Limits", "create_app", "serve"]

type ModelSources = PathLike | Sequence[PathLike] | Mapping[str, Model | PathLike]

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000


def create_app(models: ModelSources = (), *, limits: Limits | None = None, **load_options: Any) -> FastAPI:
    """Create an ASGI app whose models are already loaded and compiled.

    Args:
        models: Model names and directories, or a mapping from the name that requests use to a directory or a loaded
            model. The first is the default. If there are none, `auto` and every shipped model are served.
        limits: The limits on requests.
        **load_options: Keywords for `namkosh.load`, such as `nested` and `kb`.

    Returns:
        The app, to mount in another or to pass to any ASGI server.
    """
    with require_extra("serve", "serve"):
        from namkosh.server.app import build_app
    from namkosh.server.workers import start_workers

    return build_app(start_workers(models, load_options), limits or Limits())


def serve(
    models: ModelSources = (),
    *,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    limits: Limits | None = None,
    **load_options: Any,
) -> None:
    """Run the service until SIGINT or SIGTERM, and then finish the requests in progress.

    Args:
        models: As for `create_app`.
        host: The address to listen on.
        port: The port to listen on, or 0 for any free one.
        limits: The limits on requests.
        **load_options: Keywords for `namkosh.load`, such as `nested` and `kb`.
    """
    with require_extra("serve", "serve"):
        from namkosh.server.runner import create_listener, run_server
    # A busy port is reported at once, but the port stays closed until the models are loaded.
    create_listener(host, port).close()
    app = create_app(models, limits=limits, **load_options)
    with create_listener(host, port) as listener:
        run_server(app, listener)
