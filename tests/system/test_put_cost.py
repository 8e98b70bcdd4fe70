"""The host instructions of an 8-byte put, counted by the exact clock. Run with -s to see them."""

from simulated import Job, on, patient

pytestmark = patient

BUDGETS = {"cnw-ap": 300, "cnw-gp": 1200}


def counts(kernel, program):
    job = Job(kernel, "-sz 2 -SN", (program("put_cost", "-lportals"),), changes="cores = 1")
    ends = {
        end: {name: int(value) for name, value in (field.split("=") for field in fields)}
        for end, *fields in map(str.split, job.result.stdout.splitlines())
    }
    sender, receiver = ends["sender"], ends["receiver"]
    total = sender["put"] + sender["event"] + receiver["interrupt"] + receiver["event"]
    print(f"\n{kernel}: {total} instructions: {ends}")
    return total, sender, receiver


def test_ap_is_within_its_budget_with_no_trap_and_no_interrupt(program):
    total, *ends = counts("cnw-ap", program)
    assert 0 < total <= BUDGETS["cnw-ap"]
    assert [(end["traps"], end["interrupts"]) for end in ends] == [(0, 0), (0, 0)]


def test_gp_is_within_its_budget_with_one_trap_and_one_interrupt(program):
    total, sender, receiver = counts("cnw-gp", program)
    assert 0 < total <= BUDGETS["cnw-gp"]
    assert (sender["traps"], sender["interrupts"]) == (sender["messages"], 0)
    assert (receiver["traps"], receiver["interrupts"]) == (0, receiver["messages"])


@on(slow=["cnl", "cnl-tuned"])
def test_linux_pays_for_a_trap_and_an_interrupt_too(kernel, program):
    _, sender, receiver = counts(kernel, program)
    _, accelerated, _ = counts("cnw-ap", program)
    assert min(sender["put"], receiver["interrupt"]) > accelerated["put"]
