"""The keywords that to_gray and frames share, and their checks."""

import functools
import numbers
import operator
from typing import Any, Literal, TypedDict, get_args

import numpy as np

from ._arrays import LONGEST_SIDE

# Each is in the order of the element's enumeration.
Method = Literal["bt601", "bt709", "average", "videoconvert"]
ScaleMethod = Literal["area", "nearest", "bilinear"]
InputRange = Literal["auto", "full", "limited"]
Backend = Literal["auto", "cuda", "cpu", "fastest"]

Errors = Literal["raise", "warn"]
Size = tuple[int | None, int | None]
Crop = tuple[int, int, int, int]
Steps = tuple[int, int, int, int, Crop | None, int, bool, bool, int, float, float]

# In the order of the core's formats.
DTYPES: tuple[np.dtype[Any], ...] = tuple(map(np.dtype, ("uint8", "uint16", "float16", "float32")))


class StepKeywords(TypedDict, total=False):
    crop: Crop | None
    rotate: int
    mirror: bool
    add_borders: bool
    border_value: int
    mean: float
    std: float
    method: Method
    scale_method: ScaleMethod
    input_range: InputRange
    significant_bits: int


def choice(name: str, value: object, choices: object) -> int:
    """The value's place among a Literal's."""
    names = get_args(choices)
    if value not in names:
        raise ValueError(f"{name} must be one of {', '.join(names)}, not {value!r}")
    return names.index(value)


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {number}")
    return number


def real(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def flag(name: str, value: object) -> bool:
    if value not in (False, True):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _crop_of(crop: Any) -> Crop:
    try:
        x, y, width, height = crop
    except (TypeError, ValueError):
        raise TypeError(f"crop must be (x, y, width, height), not {crop!r}") from None
    return (
        whole_number("crop's x", x, 0, LONGEST_SIDE),
        whole_number("crop's y", y, 0, LONGEST_SIDE),
        whole_number("crop's width", width, 1, LONGEST_SIDE),
        whole_number("crop's height", height, 1, LONGEST_SIDE),
    )


def steps(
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
) -> Steps:
    """The keywords as the core takes them, which checks the rest."""
    bits = 0 if significant_bits == 0 else whole_number("significant_bits", significant_bits, 8, 16)
    try:
        formula = _formula(method, scale_method, input_range, bits)
    except TypeError:
        raise TypeError("method, scale_method and input_range must each be a name") from None
    given = crop, rotate, mirror, add_borders, border_value, mean, std
    if all(map(operator.is_, given, _NO_GEOMETRY)):
        return formula + _NO_GEOMETRY
    return formula + (
        None if crop is None else _crop_of(crop),
        whole_number("rotate", rotate, -(2**31), 2**31 - 1),
        flag("mirror", mirror),
        flag("add_borders", add_borders),
        whole_number("border_value", border_value, 0, 255),
        _of_one_channel("mean", mean),
        _of_one_channel("std", std),
    )


# To check these two anew would take as long as a small frame does.
_NO_GEOMETRY = None, 0, False, False, 0, 0, 1


@functools.lru_cache
def _formula(
    method: str, scale_method: str, input_range: str, bits: int
) -> tuple[int, int, int, int]:
    return (
        choice("method", method, Method),
        choice("scale_method", scale_method, ScaleMethod),
        choice("input_range", input_range, InputRange),
        bits,
    )


def _of_one_channel(name: str, value: Any) -> float:
    """Models state these as a list or a tensor, with a number for each channel."""
    each = [value] if type(value) in (int, float) else np.ravel(value).tolist()
    return real(name, each[0] if len(each) == 1 else value)


def sides(size: Any, name: str = "size") -> tuple[int, int]:
    """The width and the height, of which 0 is one that the input decides."""
    if size is None:
        return 0, 0
    try:
        width, height = size
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be (width, height), not {size!r}") from None
    return (
        0 if width is None else whole_number("width", width, 1, LONGEST_SIDE),
        0 if height is None else whole_number("height", height, 1, LONGEST_SIDE),
    )


def dtype_number(dtype: Any, name: str = "dtype") -> int:
    """The place among DTYPES of a type, of any of the libraries or by name. None is uint8."""
    try:
        return 0 if dtype is None else _dtype_number(dtype)
    except (ValueError, TypeError):
        raise TypeError(
            f"{name} must be uint8, uint16, float16 or float32, not {dtype!r}"
        ) from None


@functools.lru_cache
def _dtype_number(dtype: Any) -> int:
    name = str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype
    return DTYPES.index(np.dtype(name))
