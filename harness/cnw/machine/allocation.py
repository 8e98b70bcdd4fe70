"""The Slurm allocation that this process is in, if any."""

import os
import subprocess
from dataclasses import replace

from cnw.errors import MachineError, UsageError
from cnw.machine.spec import Spec

INTERFACE_VARIABLE = "CNW_INTERFACE"
PATIENCE_SECONDS = 60


def job_id() -> str | None:
    number = os.environ.get("SLURM_JOB_ID", "")
    return number if number.isdecimal() and os.environ.get("SLURM_JOB_NODELIST") else None


def hosts() -> tuple[str, ...]:
    command = ["scontrol", "show", "hostnames", os.environ["SLURM_JOB_NODELIST"]]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MachineError(f"cannot ask Slurm for the allocation's hosts: {error}") from None
    if done.returncode or not done.stdout.split():
        raise MachineError(f"cannot ask Slurm for the allocation's hosts: {done.stderr.strip()}")
    return tuple(done.stdout.split())


def spread(spec: Spec, interface: str | None) -> Spec:
    """Over the allocation's hosts, unless it is only this one. The exact clock needs one host."""
    if not job_id() or spec.clock == "exact" or spec.hardware.rack:
        if interface:
            raise UsageError("--interface is for emulated nodes by the wall clock, inside Slurm")
        return spec
    names = hosts()
    if names == (os.environ.get("SLURMD_NODENAME"),):
        return spec
    if not (interface := interface or os.environ.get(INTERFACE_VARIABLE)):
        raise UsageError(
            "the nodes would talk over the cluster's network: name its interface with "
            f"--interface or {INTERFACE_VARIABLE}, or keep them on this host with --local"
        )
    return replace(spec, hosts=names, interface=interface)


def spread_if_asked(spec: Spec) -> Spec:
    """For a job's own machine, which has only the environment to go by."""
    return spread(spec, None) if os.environ.get(INTERFACE_VARIABLE) else spec
