"""The benchmarks and their cases, by the names that the checks write and the report reads."""

# Those of `cnw survey` and of the report's overview.
BENCHMARKS = ("selfish", "pallas", "streams")
PALLAS_TESTS = (
    "pingpong",
    "pingping",
    "sendrecv",
    "exchange",
    "barrier",
    "bcast",
    "reduce",
    "allreduce",
    "allgather",
    "alltoall",
)
# Those of them that the 2008 report tabulates.
PALLAS_OF_PAPERS = ("barrier", "pingpong", "sendrecv", "allreduce", "allgather", "alltoall")
# Those that send nothing at 0 bytes.
PALLAS_COLLECTIVES = ("bcast", "reduce", "allreduce", "allgather", "alltoall")
# The options that give IMB their method, and so the papers', which it has since left.
PALLAS_METHOD_OF_IMB = "-sync off -root_shift on"
# Our addition to them: 64 messages at a time, as in OSU's test of bandwidth.
PALLAS_STREAM = "streaming"
STREAMS_KERNELS = ("copy", "scale", "add", "triad")
NETPIPE_TRANSPORTS = ("put", "get", "mpi")
# netpipe's patterns, and how many messages of each travel at once.
NETPIPE_DIRECTIONS = {"pingpong": 1, "streaming": 1, "bidirectional": 2}
NETPIPE_TESTS = tuple(
    f"{transport}-{pattern}" for transport in NETPIPE_TRANSPORTS for pattern in NETPIPE_DIRECTIONS
)
HPCC_TESTS = ("hpl", "ptrans", "stream", "randomaccess", "fft")
# The `note` of a run of HPCC on one- and two-core nodes together.
MIXED_NOTE = "on a mix of nodes"
OSU_TESTS = ("latency", "bw", "bibw", "mbw_mr", "allreduce", "alltoall")
# Ends the `case` of a run of IOR with iobuf.
IOBUF_SUFFIX = "-iobuf"
MPI_PROTOCOLS = (
    *("sendrecv", "send-recv", "isend-recv", "irecv-send", "isend-irecv"),
    *("irecv-rsend", "irecv-ssend", "persistent"),
)
HALO_PROTOCOLS = (*MPI_PROTOCOLS, "shmem-put", "shmem-get")
OVERLAP_ARRIVALS = ("expected", "unexpected")
# Ends the `case` of a run of overlap with MPICH's own protocol for long messages.
RENDEZVOUS_SUFFIX = "-rendezvous"
# What MPI_COLL_OPT_ON replaces, and the end of their `case` when it is set.
NODE_AWARE_TESTS = ("barrier", "bcast", "reduce", "allreduce")
NODE_AWARE_SUFFIX = "-node-aware"
COMMTEST_PAIRINGS = ("one-near", "one-far", "many-near", "many-far")
# And how many messages of a pair travel at once.
COMMTEST_DIRECTIONS = {"unidirectional": 1, "bidirectional": 2}
HALO_WORD_BYTES = 4
LOGGP_COSTS = ("send", "sent", "receive", "one-way", "swap", "double-swap", "allreduce")
OSCOST_PROBES = ("null-trap", "interrupt", "timer-signal", "mapping", "first-touch")
# And each one's part of a `case`.
IOBENCH_LAYOUTS = {"file-per-process": "per-process", "shared-file": "shared"}
PROXIES = (
    *("cth", "sage", "partisn", "umt2k", "pop", "gtc", "s3d"),
    *("lsms", "vh1", "sppm", "pronto", "cam", "pstswm"),
)
MEMORY_BOUND, COMPUTE_BOUND = ("partisn", "s3d", "cth", "sage"), ("lsms", "vh1", "sppm")
# Those that print a timeline for `cnw project`.
PROJECTED_PROXIES = ("cth", "partisn", "pop")
SPARE_CORE_PROXIES = ("cth", "sage", "partisn", "pop")
# Begin the `case` of `sharing` and `spare_core`: each kernel's usual set-up, and CNW with -shm.
NOT_SHARING, SHARING = "usual", "shm"
# Between the answers of two runs of one problem: what rounding and a solver's tolerance allow.
PROXY_AGREEMENT = 1e-7
RANKS_PER_NODE = {"SN": 1, "VN2": 2, "VN4": 4}

# The `case` of selfish's figures and of its trace, in peace and under incoming messages.
QUIET_CASES = ("noise", "trace")
BUSY_CASES = ("busy_noise", "busy_trace")
