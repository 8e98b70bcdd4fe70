"""One suite of Portals 3.3, in both dialects, over every bridge, mode and placement."""

import functools
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

EVERY_DIALECT = """
    identity limits_suit_known_programs handles_name_their_interface names debugging_aids
    rank_helpers catamount_calls pmi_calls status_registers
    null_pointers handles_of_the_wrong_kind stale_handles indexes_and_ids illegal_descriptors
    regions_that_do_not_fit read_only_memory memory_that_is_not_there
    inactive_descriptors_start_nothing a_base_entry_vanishes
    put_events get_events swap_events disabled_events acknowledgements an_ack_means_delivery
    sends_to_no_node_fail
    list_order match_and_ignore_bits sources unsuitable_entries_are_passed_by drops access_control
    any_free_portal
    local_offsets remote_offsets truncated_puts truncated_gets max_size segmented_puts
    segmented_gets the_most_segments
    what_operations_cost targets_unlink_when_used_up initiators_unlink_when_used_up
    late_acknowledgements_are_discarded explicit_unlinking awaiting_a_reply_is_not_use
    moving_data_holds_its_descriptors
    an_update_replaces_everything updates_stop_and_revive an_update_moves_a_source conditions
    updates_race_with_messages posts_race_with_messages
    queue_sizes queue_overflow polling_several_queues time_outs waiting peeking handlers
    threads_share_a_queue
    swap_lengths swaps_match_as_puts_do swaps_from_every_rank
    atomic_operations atomics_are_never_cut
    puts_keep_their_order puts_to_oneself_keep_their_order gets_keep_their_order
    gets_and_swaps_with_oneself a_buffer_is_free_at_send_end delivery_needs_no_call
    ten_thousand_receives many_senders_to_one
    dialects_share_a_program
    opening_again closing_frees_everything fini_closes_the_interface well_known_pids running_out
    the_last_to_leave_closes exit_after_a_burst
"""
CRAY_ONLY = """
    unlink_events_on_request manual_unlink_events lustres_completions aligned_offsets
    physical_addresses_are_refused padding_in_ids_is_ignored a_queue_that_is_owed_an_event_stays
"""
CASES = {"sandia": EVERY_DIALECT.split(), "cray": (EVERY_DIALECT + CRAY_ONLY).split()}
DIALECT_FLAGS = {"sandia": ["-lp3api", "-lp3lib", "-lp3rt", "-lp3utcp"], "cray": ["-DCRAY"]}

# On the service node no kernel vouches for a buffer.
NOT_ON_THE_SERVICE_NODE = ["read_only_memory", "memory_that_is_not_there"]

# The ranks, yod's mode, and the suite's option. Partners share a node unless they are far apart.
PLACEMENTS = {
    "SN": (2, "-SN", []),
    "VN2": (4, "-VN2", []),
    "VN4": (4, "-VN4", []),
    "VN4-far": (8, "-VN4", ["--far"]),
}
QUICK = {
    ("cnw-gp", "SN", "sandia"),
    ("cnw-gp", "VN4", "cray"),
    ("cnw-ap", "VN2", "sandia"),
    ("cnl", "SN", "cray"),
}
RUNS = [
    pytest.param(*run, marks=() if run in QUICK else pytest.mark.slow)
    for run in product(["cnw-gp", "cnw-ap", "cnl", "cnl-tuned"], PLACEMENTS, CASES)
]


@pytest.fixture(scope="session")
def suite(cnw, tmp_path_factory):
    """`suite(dialect)` compiles the program once, and gives its path."""

    @functools.cache
    def compiled(dialect):
        output = tmp_path_factory.mktemp("conformance") / dialect
        sources = sorted(Path(__file__).parent.glob("*.c"))
        flags = ["-O1", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", *DIALECT_FLAGS[dialect]]
        result = cnw("cc", *sources, "-o", output, *flags)
        assert result.returncode == 0, result.stderr
        return output

    return compiled


def check(result, dialect, ranks, left_out=()):
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    cases = [case for case in CASES[dialect] if case not in left_out]
    assert Counter(result.stdout.splitlines()) == {f"ok {case}": ranks for case in cases}


@pytest.mark.parametrize(("yod", "placement", "dialect"), RUNS, indirect=["yod"])
def test_compute_nodes(yod, suite, placement, dialect):
    ranks, mode, options = PLACEMENTS[placement]
    check(yod("-sz", ranks, mode, suite(dialect), *options), dialect, ranks)


@pytest.mark.parametrize(("dialect", "ranks"), [("sandia", 2), ("cray", 6)])
def test_the_service_node(cnw, suite, dialect, ranks):
    options = [f"-{case}" for case in NOT_ON_THE_SERVICE_NODE]
    result = cnw("service", "-sz", ranks, suite(dialect), *options)
    check(result, dialect, ranks, NOT_ON_THE_SERVICE_NODE)


def test_a_failure_is_loud(cnw, suite):
    result = cnw("service", "-sz", 2, suite("sandia"), "read_only_memory")
    assert (result.returncode, result.stdout) == (1, "")
    assert "FAILED read_only_memory, rank " in result.stderr
