import pickle
from concurrent.futures import ThreadPoolExecutor

from namkosh.core.scratch import ScratchPool


def test_scratch_is_reused_until_a_larger_capacity_is_requested():
    pool = ScratchPool(bytearray)
    scratch = pool.get_scratch(100)
    assert len(scratch) >= 100
    assert pool.get_scratch(0) is scratch
    assert len(pool.get_scratch(len(scratch) + 1)) > len(scratch)


def test_very_large_scratch_is_not_retained():
    pool = ScratchPool(bytearray)
    scratch = pool.get_scratch(100)
    assert len(pool.get_scratch(1_000_000)) == 1_000_000
    assert pool.get_scratch(100) is scratch


def test_each_thread_has_its_own_scratch():
    pool = ScratchPool(bytearray)
    scratch = pool.get_scratch(100)
    with ThreadPoolExecutor(1) as executor:
        assert executor.submit(pool.get_scratch, 100).result() is not scratch


def test_a_pool_is_pickled_without_its_scratch():
    pool = ScratchPool(bytearray)
    pool.get_scratch(100_000)
    payload = pickle.dumps(pool)
    assert len(payload) < 1000
    assert len(pickle.loads(payload).get_scratch(10)) >= 10
