"""`cnw doctor`: check each thing that a job depends on, and say what to do about any that fails."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from cnw import advice, paths, wording
from cnw.compilers import COMPILERS
from cnw.errors import CnwError, SetupError
from cnw.machine import Spec, accelerator, booted, emulator, folder, images, linux_image, qemu, spec
from cnw.results.catalogue import BENCHMARKS

HARNESS_FILES = ("reframe_checks", "notebooks", "results/published", "results/shipped.tar.xz")


def examine() -> int:
    """Print a line for each check, and return 1 if any failed."""
    checks: dict[str, Callable[[], str]] = {
        "packages": lambda: f"all {len(advice.require_packages())} of Debian's",
        "QEMU": qemu.version,
        "compilers": _compilers,
        "yod": lambda: _present(paths.YOD),
        "MPI": lambda: _present(paths.MPI / "lib/libmpi.so.12", paths.MPI / "lib/libfabric.so.1"),
        "CNW image": lambda: _present(images.QK),
        "benchmarks": lambda: _present_in(paths.LIBEXEC / "benchmarks", *BENCHMARKS),
        "harness": lambda: _present_in(paths.SOURCE, *HARNESS_FILES),
        "Linux image": _linux_image,
        "accelerator": _accelerator,
        "exact clock": _emulator,
        "boot media": _media_tools,
        "host": _host,
        "machines": _machines,
        "CNW node": _trial_boot,
    }
    status = 0
    for subject, check in checks.items():
        try:
            print(f"ok      {subject:12} {check()}", flush=True)
        except (CnwError, OSError) as error:
            print(f"FAILED  {subject:12} {error}", flush=True)
            status = 1
    return status


def _present(*files: Path) -> str:
    return ", ".join(str(paths.built(file).relative_to(paths.SOURCE)) for file in files)


def _present_in(parent: Path, *names: str) -> str:
    return ", ".join(paths.built(parent / name).name for name in names)


def _compilers() -> str:
    programs = [compiler.program for compiler in COMPILERS.values()]
    if missing := [program for program in programs if not shutil.which(program)]:
        raise advice.not_installed(*missing)
    return ", ".join(programs)


def _linux_image() -> str:
    if paths.IS_INSTALLED and not linux_image.INITRAMFS.exists():
        return "not made yet; the first job on Linux makes it, as does: cnw setup"
    paths.built(linux_image.INITRAMFS)
    return f"Linux {linux_image.RELEASE.read_text().strip()}, in {linux_image.FOLDER}"


def _media_tools() -> str:
    try:
        advice.require_packages(advice.MEDIA_PACKAGES)
    except SetupError as error:
        return f"optional, and {error}"
    return "has GRUB's tools"


def _accelerator() -> str:
    if accelerator.probe() == "kvm":
        return "KVM"
    if accelerator.may_use_kvm() and not linux_image.KERNEL.exists():
        reason = "KVM is tried with the Linux image"
    elif accelerator.may_use_kvm():
        reason = f"a guest did not boot under KVM within {accelerator.PROBE_SECONDS} s"
    else:
        reason = f"you cannot open {accelerator.KVM_DEVICE}"
    return f"software emulation, because {reason}"


def _emulator() -> str:
    if built := emulator.find():
        return f"QEMU {built.identity}, in {built.folder}"
    return "not built yet; the first exact job builds it, as does: cnw setup"


def _host() -> str:
    cores = spec.host_cores()
    return (
        f"{wording.counted(cores, 'core')}; "
        f"a machine of more than {wording.counted(cores - 1, 'core')} in all is oversubscribed"
    )


def _machines() -> str:
    with folder.exclusively():
        return f"{', '.join(folder.sweep()) or 'none'} running, in {paths.runtime()}"


def _trial_boot() -> str:
    with booted(Spec(), f"doctor-{os.getpid()}"):
        return "boots"
