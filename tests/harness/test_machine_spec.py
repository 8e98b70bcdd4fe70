import pytest
from hypothesis import given
from hypothesis import strategies as st

from cnw import units
from cnw.errors import UsageError
from cnw.machine import spec


@pytest.mark.parametrize("text", ["2G", "2g", "2GB", "2GiB", " 2 GB ", "2048M", "2147483648"])
def test_spellings_of_one_size(text):
    assert units.parse_size(text) == 2 << 30


@pytest.mark.parametrize("text", ["", "G", "-1G", "1.5G", "1X", "1GG", "1iB", "9" * 5000])
def test_what_is_not_a_size(text):
    with pytest.raises(UsageError, match="is not a size"):
        units.parse_size(text)


@given(st.integers(0, 1 << 20), st.sampled_from([0, 10, 20, 30]))
def test_a_printed_size_reads_back(count, shift):
    assert units.parse_size(units.format_size(count << shift)) == count << shift


@pytest.mark.parametrize(("host_cores", "oversubscribed"), [(8, True), (9, False)])
def test_the_fabric_needs_a_host_core_too(monkeypatch, host_cores, oversubscribed):
    monkeypatch.setattr(spec, "host_cores", lambda: host_cores)
    assert spec.Spec(nodes=2, cores=4, memory=64 << 20).oversubscribed == oversubscribed
