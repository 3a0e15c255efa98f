from typing import Any, Protocol, TypeVar, overload

from numpy.typing import NDArray

from ._arrays import MOST_THREADS, ArrayConversion
from ._libraries import library_of
from ._options import (
    InputRange,
    Method,
    ScaleMethod,
    formula,
    is_deep,
    sides,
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
    size: tuple[int, int] | None = ...,
    dtype: Any = ...,
    method: Method = ...,
    scale_method: ScaleMethod = ...,
    input_range: InputRange = ...,
    significant_bits: int = ...,
    n_threads: int = ...,
    out: None = ...,
) -> NDArray[Any]: ...
@overload
def to_gray(
    image: Array,
    format: str,
    *,
    size: tuple[int, int] | None = ...,
    dtype: Any = ...,
    method: Method = ...,
    scale_method: ScaleMethod = ...,
    input_range: InputRange = ...,
    significant_bits: int = ...,
    n_threads: int = ...,
    out: None = ...,
) -> Array: ...
@overload
def to_gray(
    image: SupportsDLPack,
    format: str,
    *,
    size: tuple[int, int] | None = ...,
    dtype: Any = ...,
    method: Method = ...,
    scale_method: ScaleMethod = ...,
    input_range: InputRange = ...,
    significant_bits: int = ...,
    n_threads: int = ...,
    out: Array,
) -> Array: ...
def to_gray(
    image: Any,
    format: str,
    *,
    size: tuple[int, int] | None = None,
    dtype: Any = None,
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
    and `dtype` is uint8 unless it or `out` says uint16. The other keywords are the element's
    properties.

    The result is `out`, or else a new array of the image's library, in the same place. On a GPU the
    work is only queued, on that library's current stream.
    """
    library = library_of("image", image)
    if not isinstance(format, str):
        raise TypeError(f"format must be a name such as 'RGB' or 'BGR', not {format!r}")
    options = sides(size) + formula(method, scale_method, input_range, significant_bits)
    if n_threads != 0:
        n_threads = whole_number("n_threads", n_threads, 0, MOST_THREADS)
    deep = dtype is not None and is_deep(dtype)
    stream = library.stream(image)

    conversion = ArrayConversion(library.export(image), format, False, *options)
    if out is not None:
        theirs = library_of("out", out)
        if dtype is not None and out.itemsize != (2 if deep else 1):
            raise TypeError(f"out must have the dtype {dtype}, not {out.dtype}")
        if conversion.run(theirs.export(out), stream, n_threads):
            return out
        deep = out.itemsize == 2
    if not conversion.reads_in_place:
        as_planes = conversion.has_packed_colors
        conversion = ArrayConversion(
            library.export(library.contiguous(image, as_planes)), format, as_planes, *options
        )

    gray = library.empty(image, conversion.shape(deep), deep)
    conversion.run(library.export(gray), stream, n_threads)
    if out is None:
        return gray
    theirs.assign(out, gray if type(theirs) is type(library) else library.to_numpy(gray))
    return out
