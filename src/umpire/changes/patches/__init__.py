"""Works out what a patch would leave in each file. Nothing here touches the disk.

`read(path)` gives a file's text with LF line ends, or None if it is absent. A result maps each path, as the patch
names it, to its new text, or to None if the patch deletes it. A patch applies whole, or raises `PatchError`.
"""

from umpire.changes.patches.blocks import apply_blocks
from umpire.changes.patches.common import PatchError
from umpire.changes.patches.envelope import apply_envelope
from umpire.changes.patches.unified import apply_unified

__all__ = ["PatchError", "apply_blocks", "apply_envelope", "apply_unified"]
