from typing import Any, Protocol, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from ._arrays import MOST_THREADS, ArrayConversion
from ._libraries import NumPy, library_of, whole_boxes
from ._options import (
    Crop,
    InputRange,
    Method,
    ScaleMethod,
    Size,
    StepKeywords,
    dtype_number,
    sides,
    steps,
    whole_number,
)


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Array = TypeVar("Array", bound=SupportsDLPack)


@overload
def to_gray(
    image: NDArray[Any],
    format: str,
    *,
    size: Size | None = ...,
    dtype: Any = ...,
    boxes: Any = ...,
    n_threads: int = ...,
    out: None = ...,
    **keywords: Unpack[StepKeywords],
) -> NDArray[Any]: ...
@overload
def to_gray(
    image: Array,
    format: str,
    *,
    size: Size | None = ...,
    dtype: Any = ...,
    boxes: Any = ...,
    n_threads: int = ...,
    out: None = ...,
    **keywords: Unpack[StepKeywords],
) -> Array: ...
@overload
def to_gray(
    image: SupportsDLPack,
    format: str,
    *,
    size: Size | None = ...,
    dtype: Any = ...,
    boxes: Any = ...,
    n_threads: int = ...,
    out: Array,
    **keywords: Unpack[StepKeywords],
) -> Array: ...
def to_gray(
    image: Any,
    format: str,
    *,
    size: Size | None = None,
    dtype: Any = None,
    boxes: Any = None,
    crop: Crop | None = None,
    rotate: int = 0,
    mirror: bool = False,
    add_borders: bool = False,
    border_value: int = 0,
    mean: float = 0,
    std: float = 1,
    method: Method = "bt601",
    scale_method: ScaleMethod = "area",
    input_range: InputRange = "auto",
    significant_bits: int = 0,
    n_threads: int = 0,
    out: Any = None,
) -> Any:
    """Converts an image, or a batch of them, to full-range grey, with the bytes of cudatogray.

    `image` is a NumPy, PyTorch or CuPy array of uint8 or uint16, and `format` is the element's name
    for what it holds, such as "BGR", "RGBP", "GRAY8", "rggb" or "NV12". `size` is (width, height),
    of which one may be None to keep the shape. `dtype` is uint8, uint16, float16 or float32. With
    `out`, both may be left to that.

    The grey is cropped to (x, y, width, height), scaled, turned clockwise by `rotate` degrees and
    mirrored. With `add_borders` it keeps its shape, and `border_value` fills the rest. A float is
    (grey - mean) / std, where grey is from 0 to 1. The other keywords are the element's properties.
    `mean` and `std` may each be a list or a tensor of one number.

    Leading axes make a batch. A format without channels may have a last axis of 1, and one whose name
    ends in BE takes NumPy's ">u2". Views with gaps between pixels, reversed columns or overlapping
    rows are copied first, and so is packed 16-bit RGB of three channels.

    `boxes` is an (N, 4) array of crops, which may overhang, and gives (N, height, width). For a batch
    of images it is (N, 5), with each box's image first, counted through all leading axes.

    The result is `out`, or else a new array of the image's library, in the same place. On a GPU the
    work is only queued, on that library's current stream.
    """
    library = library_of("image", image)
    if not isinstance(format, str):
        raise TypeError(f"format must be a name such as 'RGB' or 'BGR', not {format!r}")
    checked = steps(
        crop,
        rotate,
        mirror,
        add_borders,
        border_value,
        mean,
        std,
        method,
        scale_method,
        input_range,
        significant_bits,
    )
    if n_threads != 0:
        n_threads = whole_number("n_threads", n_threads, 0, MOST_THREADS)
    if format.endswith("BE") and isinstance(image, np.ndarray) and image.dtype == ">u2":
        image = image.view(np.uint16)
    stream = library.stream(image)
    conversion = ArrayConversion(library.export(image), format, False, checked, boxes is not None)
    leading = tuple(conversion.leading)
    if boxes is not None:
        boxes, leading = _boxes_beside(library, image, boxes)

    if out is None:
        number = dtype_number(dtype)
        shape = leading + conversion.sides(sides(size), number)
    else:
        theirs = library_of("out", out)
        number = dtype_number(out.dtype, "out's dtype")
        if dtype is not None and dtype_number(dtype) != number:
            raise TypeError(f"out must have the dtype {dtype}, not {out.dtype}")
        target = _without_single_axes(out, leading)
        if size is None:
            size = target.shape[-1], target.shape[-2]
        shape = leading + conversion.sides(sides(size), number)
        if target.shape != shape:
            raise ValueError(f"out must have the shape {shape}, not {tuple(out.shape)}")
        if conversion.run(theirs.export(target), _exported(boxes), stream, n_threads):
            return out
    if not conversion.reads_in_place:
        as_planes = conversion.has_packed_colors
        copy = library.export(library.contiguous(image, as_planes))
        conversion = ArrayConversion(copy, format, as_planes, checked, boxes is not None)

    gray = library.empty(image, shape, number)
    conversion.run(library.export(gray), _exported(boxes), stream, n_threads)
    if out is None:
        return gray
    theirs.assign(target, gray if type(theirs) is type(library) else library.to_numpy(gray))
    return out


def _boxes_beside(library: NumPy, image: Any, boxes: Any) -> tuple[Any, tuple[int]]:
    """They stay on a GPU only if the image is there too, and shares their library's stream."""
    theirs, numbers = whole_boxes(boxes)
    if type(theirs) is not type(library) or theirs.device(numbers) != library.device(image):
        numbers = theirs.to_numpy(numbers)
    return numbers, (len(numbers),)


def _without_single_axes(out: Any, leading: tuple[int, ...]) -> Any:
    """A model's input has an axis for its one channel, first or last, and one for its batch."""
    view = out[..., 0] if out.ndim > len(leading) + 2 and out.shape[-1] == 1 else out
    while view.ndim > len(leading) + 2 and view.shape[-3] == 1:
        view = view[..., 0, :, :]
    if view.ndim != len(leading) + 2:
        expected = ", ".join(map(str, (*leading, "H", "W")))
        raise ValueError(f"out must have the shape ({expected}), not {tuple(out.shape)}")
    return view


def _exported(boxes: Any) -> object:
    """Each call needs its own, as DLPack's capsule serves once."""
    return None if boxes is None else library_of("boxes", boxes).export(boxes)
