from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _arrays
from ._libraries import whole_boxes
from ._options import Size, StepKeywords, sides, steps


def transform(
    input_size: tuple[int, int],
    *,
    size: Size | None = None,
    boxes: Any = None,
    dtype: Any = None,
    device: object = None,
    n_threads: int = 0,
    **keywords: Unpack[StepKeywords],
) -> NDArray[np.float64]:
    """The 2x3 matrix from a result's pixels to those of an input of (width, height).

    The keywords are those of to_gray, and those that move no pixel are ignored. The input's pixels
    are square, and their centres are at whole numbers, as in OpenCV. So
    `matrix @ (x, y, 1)` is where a point of the result lies in the input. With `boxes` there is a
    matrix for each, as (N, 2, 3).
    """
    source = sides(input_size, "input_size")
    if 0 in source:
        raise TypeError(f"input_size must be (width, height), not {input_size!r}")
    if unknown := keywords.keys() - StepKeywords.__annotations__.keys():
        raise TypeError(f"transform() got an unexpected keyword argument {min(unknown)!r}")
    checked = steps(**keywords)
    if boxes is None:
        return np.array(_arrays.transform(source, sides(size), checked))
    library, numbers = whole_boxes(boxes)
    rows = library.to_numpy(numbers)[:, -4:].tolist()
    return np.reshape(_arrays.transform_boxes(rows, sides(size), checked), (-1, 2, 3))
