"""What set the cap on a kernel's registers."""

import re

import numpy as np

from inspector.core.readers.device.images import UNKNOWN, Images, Integers
from inspector.core.readers.elf_tables import SHT_NOTE

REASONS = None, "hardware", "launch-bounds", "maxrregcount", "maxnreg"
_HARDWARE_CAP, _REGISTER_FILE = 255, 1 << 16
_OPTION = re.compile(rb"-maxrregcount[ =](\d{1,3})")


def cap_reasons(images: Images, of_image: Integers, caps: Integers, bounds: Integers) -> Integers:
    """Indexes into REASONS. Launch bounds and __maxnreg__ both override the command line."""
    is_capped = (caps > 0) & (caps < _HARDWARE_CAP)
    # A bound leaves what so many blocks can share of each quarter of the register file, in steps of eight.
    warps = np.maximum(-(-bounds // 32), 1)
    blocks = np.maximum(_REGISTER_FILE // (128 * np.maximum(caps, 1)) * 4 // warps, 1)
    is_from_bound = (bounds > 0) & (_REGISTER_FILE // (128 * -(-warps * blocks // 4)) // 8 * 8 == caps)
    options = _options(images, of_image[is_capped & ~is_from_bound])[of_image]
    reasons = [
        caps == _HARDWARE_CAP,
        is_capped & is_from_bound,
        is_capped & (options == caps),
        is_capped & (options >= 0),
    ]
    return np.select(reasons, [1, 2, 3, 4], 0)


def _options(images: Images, wanted: Integers) -> Integers:
    """Each image's -maxrregcount: 0 without one, and UNKNOWN if its assembler did not record its command line."""
    options = np.full(len(images.archs), UNKNOWN)
    notes = (images.types == SHT_NOTE).nonzero()[0]
    notes = notes[np.bincount(wanted, minlength=len(options))[images.numbering.image[notes]] > 0]
    for image, offset, size in zip(
        images.numbering.image[notes].tolist(), *(own.tolist() for own in images.places(notes)), strict=True
    ):
        note = images.data[offset : offset + size].tobytes()
        if b"ptxas\0" in note:
            match = _OPTION.search(note)
            options[image] = max(options[image], int(match[1]) if match else 0)
    return options
