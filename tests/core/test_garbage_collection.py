import gc
import subprocess
import sys

import pytest

from namkosh.core.garbage_collection import disable_gc

FORK_SCRIPT = """
import gc, os, threading
from namkosh.core.garbage_collection import disable_gc

has_paused = threading.Event()
has_forked = threading.Event()

def pause_collector():
    with disable_gc():
        has_paused.set()
        has_forked.wait()

threading.Thread(target=pause_collector).start()
has_paused.wait()
if os.fork() == 0:
    print(gc.isenabled(), flush=True)
    os._exit(0)
os.wait()
print(gc.isenabled())
has_forked.set()
"""


def test_collector_state_is_restored():
    with pytest.raises(KeyError), disable_gc():
        with disable_gc():
            pass
        assert not gc.isenabled()
        raise KeyError
    assert gc.isenabled()


def test_child_forked_during_another_threads_pause_has_a_collector():
    result = subprocess.run([sys.executable, "-c", FORK_SCRIPT], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["True", "False"]
