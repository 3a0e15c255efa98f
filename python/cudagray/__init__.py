"""Grey frames from any camera, file or array, at the size wanted, on the GPU or the CPU."""

from ._arrays import VERSION
from ._frame import Frame, GpuFrame
from ._read import read
from ._reader import Frames, SourceError, frames
from ._to_gray import to_gray
from ._transform import transform
from ._video import Video

__version__ = VERSION
__all__ = [
    "Frame",
    "Frames",
    "GpuFrame",
    "SourceError",
    "Video",
    "frames",
    "read",
    "to_gray",
    "transform",
]
