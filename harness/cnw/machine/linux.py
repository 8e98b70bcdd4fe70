"""The two Linux configurations, as kernel command lines."""

import functools
import subprocess

from cnw import paths
from cnw.errors import UsageError

# Nothing that protects users from each other, or accounts for them, may cost a rank anything.
UNBURDENED = (
    "mitigations=off",
    "init_on_alloc=0",
    "randomize_kstack_offset=off",
    "hardened_usercopy=off",
    "audit=0",
    "lsm=capability",
    "psi=0",
    "cgroup_disable=memory",
    "noautogroup",
    "mce=off",
)

# A host that starves a guest core must not be taken for a fault of the guest's.
NO_FALSE_ALARMS = (
    "tsc=reliable",
    "no_timer_check",
    "nowatchdog",
    "rcupdate.rcu_cpu_stall_suppress=1",
    "sysctl.kernel.hung_task_timeout_secs=0",
)

# Steps of the boot that serve nothing a job can reach, and together take a third of it.
SKIPPED_STEPS = (
    *("trace_eval_init", "tracer_init_tracefs", "ftrace_check_for_weak_functions"),
    *("init_kprobe_trace", "slab_sysfs_init"),
    # Each of these parses the kernel's type information for BPF, and the last needs the one before.
    *("kfunc_init", "bpf_rstat_kfunc_init", "bpf_key_sig_kfuncs_init", "bpf_prog_test_run_init"),
    *("bpf_tcp_ca_kfunc_init", "cubictcp_register", "tcp_congestion_default"),
    *("crypto_kdf108_init", "blake2s_mod_init", "load_system_certificate_list"),
    *("init_encrypted", "fscrypt_init", "init_ima", "init_evm", "init_zswap"),
    *("inet6_init", "i8042_init", "ledtrig_cpu_init", "mcheck_init_device"),
)

QUICK_START = (f"initcall_blacklist={','.join(SKIPPED_STEPS)}", "cryptomgr.notests")
QUICK_BOOT = (
    *QUICK_START,
    "8250.nr_uarts=1",
    "cpu_init_udelay=0",
    "lpj=4000000",  # a rough delay loop, where measuring one takes long on each core
)

# QEMU 10.0 can crash if one emulated core probes the PCI bus while another runs in its own thread.
LATE_CORES = ("maxcpus=1", "cnw_late_cores=1")

SHOW_SYMBOLS = "sysctl.kernel.perf_event_paranoid=1"  # for the profiler, in /proc/kallsyms

CONSOLE = ("console=ttyS0", "quiet", "oops=panic")
METAL_CONSOLE = ("console=tty0", "console=ttyS0,115200", "quiet", "oops=panic")

EXACT_TSC_KHZ = 1_000_000  # one cycle an instruction, and one instruction a nanosecond


def command_line(os: str, cores: int, clock: str) -> str:
    """The kernel's arguments. The node's daemon checks what `cnw_os` promises."""
    rate = f"tsc_early_khz={EXACT_TSC_KHZ if clock == 'exact' else _host_tsc_khz()}"
    words = [*CONSOLE, *UNBURDENED, *NO_FALSE_ALARMS, *QUICK_BOOT, SHOW_SYMBOLS]
    return _joined(os, cores, words, rate, *(LATE_CORES if clock == "wall" else ()))


def command_line_on_metal(os: str, cores: int, hyperthreads: bool) -> str:
    """It takes no short cut that rests on knowing the board, and has the cores that the QK has."""
    common = [*METAL_CONSOLE, *UNBURDENED, *NO_FALSE_ALARMS, *QUICK_START]
    words = [*common, f"nr_cpus={cores}", *["nosmt"] * (not hyperthreads)]
    return _joined(os, cores, words, *["irqaffinity=0"] * (os == "cnl"))


def _joined(os: str, cores: int, before: list[str], *after: str) -> str:
    words = [*before, *_configuration(os, cores), *after]
    return " ".join([*words, f"cnw_os={os}", f"cnw_cores={cores}"])


@functools.cache
def _host_tsc_khz() -> int:
    """Linux's own measurement can come out several times too low on a busy host."""
    return int(subprocess.check_output([paths.built(paths.LIBEXEC / "cycle-rate")])) * 1000


def _configuration(os: str, cores: int) -> list[str]:
    if os == "cnl":
        return ["transparent_hugepage=never"]
    if os != "cnl-tuned":
        raise UsageError(f"{os} is not a Linux configuration; choose cnl or cnl-tuned")
    words = ["transparent_hugepage=always", "irqaffinity=0"]
    if cores > 1:
        isolated = f"1-{cores - 1}"
        words += [
            f"nohz_full={isolated}",
            f"isolcpus=nohz,domain,managed_irq,{isolated}",
            f"rcu_nocbs={isolated}",
        ]
    return words
