"""The cases of the MPI programs in tests/programs, each of which prints a line as it passes."""

CASES = {
    "mpi_messages": [
        "expected_sizes",
        "unexpected_sizes",
        "wildcards_keep_order",
        "claimed_messages_are_hidden",
        "cancel_loses_nothing",
        "truncation_is_reported",
        "synchronous_sends_wait",
        "derived_datatypes",
        "read_only_data",
        "overstated_receive",
    ],
    "mpi_floods": [
        "many_senders",
        "all_send_before_any_receives",
        "many_posted_receives",
        "long_messages_last_first",
        "sent_messages_need_no_sender",
        "finish_with_backlog",
    ],
    "mpi_collectives": [
        "broadcast",
        "sum_everywhere",
        "all_to_all",
        "gather_in_background",
        "reversed_communicator",
    ],
    "mpi_windows": [
        "put_then_get",
        "many_puts_in_one_epoch",
        "accumulate",
        "tickets_under_lock",
        "dynamic_window",
    ],
    "mpi_files": ["collective_write", "independent_read"],
    "mpi_overlap": ["receive_first", "send_first"],
    "mpi_levels": [
        "every_root",
        "types_with_holes",
        "order_is_kept",
        "mistakes_reach_the_handler",
        "many_communicators",
        "barrier_waits",
    ],
}


def assert_passes(result, name):
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(result.stdout.splitlines()) == sorted(f"ok {case}" for case in CASES[name])
