"""Real nodes, as the [hardware] table of a machine file lists them. See docs/hardware.md."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Interface
from pathlib import Path
from typing import Any

from cnw.machine.model_file import NODE_KEYS, Check, MistakeError, checked, shown, switch, whole

MOST_NODES = 64
LONGEST_OPTIONS = 500
PLACEHOLDER = re.compile(r"\{(\w+)\}")
PLACEHOLDERS = ("name", "address", "mac", "nid", "os")


@dataclass(frozen=True)
class Settings:
    """What a boot image has to know, besides the key."""

    cores: int = 4
    hyperthreads: bool = False
    linux_options: str = ""


@dataclass(frozen=True)
class Listed:
    name: str
    address: str
    mac: str | None
    own_setup: str | None
    """For cnw_address, if the node is not to ask DHCP."""


@dataclass(frozen=True)
class Rack:
    nodes: tuple[Listed, ...]
    settings: Settings
    memory_mb: int
    interface: str
    key_file: Path
    pxe: Path | None
    reboot: tuple[str, ...]
    folder: Path
    """The machine file's, in which the reboot command runs."""
    boot_seconds: int
    heartbeat_seconds: int

    def reboot_command(self, nid: int, os: str) -> list[str]:
        node = self.nodes[nid]
        values = dict(zip(PLACEHOLDERS, (node.name, node.address, node.mac, nid, os), strict=True))
        return [PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in self.reboot]


def _matching(pattern: str, example: str) -> Check:
    def check(value: object) -> str | None:
        fits = isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII)
        return None if fits else f"must be such as {shown(example)}, not {shown(value)}"

    return check


def _address(value: Any) -> str | None:
    mistake = _matching(r"[0-9.]+(/[0-9]+)?", "10.0.0.11")(value)
    try:
        if not mistake and IPv4Interface(value).network.prefixlen == 0:
            return "needs a network of at least one bit"
    except ValueError as error:
        return f"is no IPv4 address: {error}"
    return mistake


def _command(value: Any) -> str | None:
    if mistake := _matching(r"\s*\S[^\0]*", "ipmitool -H {name}-bmc power cycle")(value):
        return mistake
    try:
        shlex.split(value)
    except ValueError as error:
        return str(error).lower()
    unknown = set(PLACEHOLDER.findall(value)) - set(PLACEHOLDERS)
    return f"has {{{min(unknown)}}}; choose from {', '.join(PLACEHOLDERS)}" if unknown else None


def _nodes(value: object) -> str | None:
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        return 'must list tables such as { name = "n1", address = "10.0.0.11" }'
    fits = 1 <= len(value) <= MOST_NODES
    return None if fits else f"must list 1 to {MOST_NODES} nodes, not {len(value)}"


_PATH = _matching(r"[^\0]+", "lab.key")
_KEYS: dict[str, Check] = {
    "interface": _matching(r"[\w.:-]{1,15}", "eno2"),
    "key_file": _PATH,
    "nodes": _nodes,
    "cores": NODE_KEYS["cores"],
    "memory_mb": NODE_KEYS["memory_mb"],
    "hyperthreads": switch,
    "router": _address,
    "pxe": _PATH,
    "reboot": _command,
    "linux_options": _matching(f"[ -~]{{0,{LONGEST_OPTIONS}}}", "idle=poll"),
    "boot_seconds": whole(1, 7200),
    "heartbeat_seconds": whole(1, 3600),
}
_NODE_KEYS: dict[str, Check] = {
    "address": _address,
    "name": _matching(r"\w[\w.-]{0,62}", "n1"),
    "mac": _matching(r"(?i)[0-9a-f]{2}([:-][0-9a-f]{2}){5}", "52:54:00:12:34:56"),
}


def read_rack(table: object, folder: Path) -> Rack:
    """Paths in it start from `folder`."""
    given = checked(table, _KEYS, "hardware.", ("interface", "key_file", "nodes"))
    router = given.get("router")
    nodes = tuple(_listed(each, nid, router) for nid, each in enumerate(given["nodes"]))
    for key in _NODE_KEYS:
        for value, count in Counter(getattr(node, key) for node in nodes).items():
            if value and count > 1:
                raise MistakeError("hardware.nodes", f"{count} nodes have the {key} {value}")
    for node in nodes:
        if not node.mac and "{mac}" in given.get("reboot", ""):
            raise MistakeError("hardware.reboot", f"has {{mac}}, and node {node.name} has none")
    boot, heartbeat = given.get("boot_seconds", 600), given.get("heartbeat_seconds", 5)
    if 2 * heartbeat > boot:
        cause = f"may be half of boot_seconds, {boot}: only a heartbeat finds a rebooted node"
        raise MistakeError("hardware.heartbeat_seconds", cause)
    own = {key: given[key] for key in ("cores", "hyperthreads", "linux_options") if key in given}
    return Rack(
        nodes=nodes,
        settings=Settings(**own),
        memory_mb=given.get("memory_mb", 1024),
        interface=given["interface"],
        key_file=folder / Path(given["key_file"]).expanduser(),
        pxe=folder / Path(given["pxe"]).expanduser() if "pxe" in given else None,
        reboot=tuple(shlex.split(given.get("reboot", ""))),
        folder=folder,
        boot_seconds=boot,
        heartbeat_seconds=heartbeat,
    )


def _listed(table: object, nid: int, router: str | None) -> Listed:
    """An address with a network's length is the node's own. One without is DHCP's to give."""
    where = f"hardware.nodes[{nid}]."
    given = checked(table, _NODE_KEYS, where, ("address",))
    interface = IPv4Interface(given["address"])
    setup = str(interface) if "/" in given["address"] else None
    if setup and router:
        if IPv4Address(router.partition("/")[0]) not in interface.network:
            raise MistakeError("hardware.router", f"is not in the network of {setup}")
        setup += f",{router.partition('/')[0]}"
    mac = given.get("mac", "").lower().replace("-", ":") or None
    return Listed(given.get("name", str(interface.ip)), str(interface.ip), mac, setup)
