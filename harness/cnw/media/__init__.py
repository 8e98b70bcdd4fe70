"""What real nodes boot from: an ISO that is also a USB image, or a PXE tree."""
