"""The keywords that to_gray and frames share, and their checks."""

import functools
import operator
from typing import Any, Literal, get_args

import numpy as np

from ._arrays import LONGEST_SIDE

# Each is in the order of the element's enumeration.
Method = Literal["bt601", "bt709", "average", "videoconvert"]
ScaleMethod = Literal["area", "nearest"]
InputRange = Literal["auto", "full", "limited"]
Backend = Literal["auto", "cuda", "cpu", "fastest"]

Errors = Literal["raise", "warn"]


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


# Checking them anew would take as long as a small frame does.
@functools.lru_cache(typed=True)
def formula(
    method: str, scale_method: str, input_range: str, significant_bits: int
) -> tuple[int, int, int, int]:
    return (
        choice("method", method, Method),
        choice("scale_method", scale_method, ScaleMethod),
        choice("input_range", input_range, InputRange),
        0 if significant_bits == 0 else whole_number("significant_bits", significant_bits, 8, 16),
    )


def sides(size: Any, may_follow_shape: bool = False) -> tuple[int, int]:
    """The width and the height, of which 0 is one that the input decides."""
    if size is None:
        return 0, 0
    try:
        width, height = size
    except (TypeError, ValueError):
        raise TypeError(f"size must be (width, height), not {size!r}") from None
    return (
        0 if may_follow_shape and width is None else whole_number("width", width, 1, LONGEST_SIDE),
        0
        if may_follow_shape and height is None
        else whole_number("height", height, 1, LONGEST_SIDE),
    )


def is_deep(dtype: Any) -> bool:
    """Whether a type, of any of the libraries or by name, is uint16 and not uint8."""
    try:
        return _depth_of(dtype) == 16
    except (KeyError, TypeError):
        raise TypeError(f"dtype must be uint8 or uint16, not {dtype!r}") from None


@functools.lru_cache
def _depth_of(dtype: Any) -> int:
    name = str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype
    return {"uint8": 8, "uint16": 16}[str(np.dtype(name))]
