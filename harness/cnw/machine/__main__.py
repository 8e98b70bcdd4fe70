"""The last step of `make`: do the slow things now, so that no job has to wait for them."""

from cnw.errors import reported
from cnw.machine import accelerator, linux_image

with reported():
    linux_image.build()
    print(f"Nodes will run under {accelerator.NAMES[accelerator.choose()]}.")
