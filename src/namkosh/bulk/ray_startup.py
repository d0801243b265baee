"""Starting or joining Ray. This is the only module that uses Ray's private names."""

import logging
import os
import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from namkosh.errors import NamkoshError, require_extra

with require_extra("ray", "tag with Ray"):
    import ray

LOCAL_ADDRESS = "local"

_INIT_OPTIONS = {"logging_level": logging.ERROR, "log_to_driver": False}
_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}
_PRIVATE_ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_PRIVATE_OVERRIDES: dict[tuple[str, str], Any] = {
    # Only this switch keeps Ray from replacing loopback with the machine's external address.
    ("ray._private.ray_constants", "ENABLE_RAY_CLUSTER"): False,
    # The API server queries cloud metadata addresses, even with the dashboard and usage statistics off.
    ("ray._private.node:Node", "start_api_server"): lambda *arguments, **options: None,
}


@contextmanager
def connected(address: str = LOCAL_ADDRESS, n_cpus: int | None = None) -> Iterator[None]:
    """Provide Ray for the block: the instance that this process already uses, a cluster, or a private instance.

    Args:
        address: The `HOST:PORT` of a cluster's head, or `local` for a private instance, which listens on loopback
            alone and contacts no other host.
        n_cpus: The number of cores of a private instance. By default it uses all.

    Raises:
        NamkoshError: If Ray cannot be started or reached, or this version of Ray cannot be kept private.
    """
    if ray.is_initialized():
        yield
        return
    with _set_environment(_ENVIRONMENT):  # For the whole block, as Ray Data reads it again at each run.
        try:
            if address == LOCAL_ADDRESS:
                _start_private_instance(n_cpus)
            else:
                ray.init(address, **_INIT_OPTIONS)
        except NamkoshError:
            raise
        except Exception as error:  # Ray raises a plain Exception if its processes are slow to start.
            cause = f"cannot use it ({str(error).strip().rstrip('.')})"
            hint = "Give the HOST:PORT of a running cluster's head, or `local`"
            if address == LOCAL_ADDRESS:
                hint = "Try again when the machine is less busy, or use --jobs without Ray"
            raise NamkoshError(f"Ray at {address}", cause, hint) from None
        try:
            yield
        finally:
            ray.shutdown()


def _start_private_instance(cpu_count: int | None) -> None:
    with ExitStack() as stack:
        for (owner_name, attribute), value in _PRIVATE_OVERRIDES.items():
            stack.enter_context(_override_attribute(owner_name, attribute, value))
        stack.enter_context(_set_environment(_PRIVATE_ENVIRONMENT))
        ray.init(
            LOCAL_ADDRESS, num_cpus=cpu_count, include_dashboard=False, _node_ip_address="127.0.0.1", **_INIT_OPTIONS
        )


@contextmanager
def _override_attribute(owner_name: str, attribute: str, value: Any) -> Iterator[None]:
    try:
        owner = pkgutil.resolve_name(owner_name)
        original = getattr(owner, attribute)
    except ImportError, AttributeError:
        cause = f"it has no {owner_name}.{attribute}, without which a private instance would contact other hosts"
        hint = 'Install a supported version with pip install ".[ray]", or give the address of your own cluster'
        raise NamkoshError(f"Ray {ray.__version__}", cause, hint) from None
    setattr(owner, attribute, value)
    try:
        yield
    finally:
        setattr(owner, attribute, original)


@contextmanager
def _set_environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set `variables`, and afterwards restore the whole environment, to which Ray adds variables of its own."""
    original = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - original.keys():
            del os.environ[name]
        os.environ.update(original)
