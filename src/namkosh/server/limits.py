"""The service's limits on requests."""

from dataclasses import dataclass

from namkosh.errors import NamkoshError


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The service's limits on the size, number and duration of requests. Each must be positive."""

    max_bytes: int = 40_000_000
    """The size of one request body. The default holds a million words even if JSON escapes every letter."""
    max_texts: int = 100_000
    """The number of texts in one request."""
    max_requests: int = 256
    """The number of requests in progress: being read, queued, tagged or sent."""
    max_waiting_bytes: int = 200_000_000
    """The total body size of the requests in progress. A single request is subject only to `max_bytes`."""
    timeout: float = 60
    """The seconds allowed for a client to send its body, and again to read the response."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not value > 0:
                option = f"--{name.replace('_', '-')} {value}"
                raise NamkoshError(option, f"{name} must be positive", "Give a number above 0")
