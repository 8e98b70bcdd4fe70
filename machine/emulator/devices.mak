# The only devices that an exact node has, besides our NIC.
CONFIG_Q35=y
CONFIG_SERIAL_ISA=y
CONFIG_HPET=y
