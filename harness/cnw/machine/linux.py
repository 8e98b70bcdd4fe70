"""The two Linux configurations, as kernel command lines."""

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

QUICK_BOOT = (
    "nokaslr",
    "cryptomgr.notests",
    "cpu_init_udelay=0",
    "lpj=4000000",
)

CONSOLE = ("console=ttyS0", "quiet", "oops=panic")

EXACT_TSC_KHZ = 1_000_000  # one cycle an instruction, and one instruction a nanosecond


def command_line(os: str, cores: int, clock: str) -> str:
    """The kernel's arguments. The node's daemon checks what `cnw_os` promises."""
    words = [*CONSOLE, *UNBURDENED, *NO_FALSE_ALARMS, *QUICK_BOOT, *_configuration(os, cores)]
    if clock == "exact":
        words.append(f"tsc_early_khz={EXACT_TSC_KHZ}")
    return " ".join([*words, f"cnw_os={os}", f"cnw_cores={cores}"])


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
