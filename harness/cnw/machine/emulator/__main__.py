"""`make emulator`: build it now, so that no job has to wait for it."""

from cnw.errors import reported
from cnw.machine import emulator

with reported():
    print(f"The exact clock's emulator is QEMU {emulator.ensure().identity}.")
