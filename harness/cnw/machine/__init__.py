"""Machines: emulated nodes and the fabric between them."""
