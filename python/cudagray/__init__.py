"""Grey frames from any camera, file or array, at the size wanted, on the GPU or the CPU."""

from ._arrays import VERSION
from ._reader import Frame, Frames, SourceError, frames
from ._to_gray import to_gray

__version__ = VERSION
__all__ = ["Frame", "Frames", "SourceError", "frames", "to_gray"]
