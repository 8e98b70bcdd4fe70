import os
from contextlib import ExitStack

from hypothesis import given
from hypothesis import strategies as st

from cnw.machine import ram

SIZE = 16 * ram.BLOCK_BYTES
WRITES = st.lists(st.tuples(st.integers(0, SIZE - 64), st.binary(max_size=64)), max_size=8)


def copied(writes, path, cleanup):
    original, copy = (ram.create("test", SIZE, cleanup) for _ in range(2))
    for offset, data in writes:
        os.pwrite(original, data, offset)
    ram.save(original, path)
    ram.restore(cleanup.enter_context(path.open("rb")).fileno(), copy)
    return original, copy


@given(WRITES)
def test_memory_comes_back_as_it_was_saved(tmp_path_factory, writes):
    with ExitStack() as cleanup:
        original, copy = copied(writes, tmp_path_factory.getbasetemp() / "ram", cleanup)
        assert os.pread(copy, 2 * SIZE, 0) == os.pread(original, SIZE, 0)


def test_zeros_take_no_room(tmp_path):
    with ExitStack() as cleanup:
        _, copy = copied([(0, bytes(SIZE)), (SIZE // 2, b"x")], tmp_path / "ram", cleanup)
        assert os.fstat(copy).st_blocks * 512 < SIZE // 4
