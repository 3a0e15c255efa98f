#!/usr/bin/env python3
"""NumPy frames in through appsrc, and grey ones out through appsink.

Writes three to standard output as PGM pictures. docs/embedding.md says what it needs.
To convert arrays and nothing more, cudagray.to_gray is far faster: see docs/python.md.
"""

import sys
from contextlib import closing

import gi
import numpy as np
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import Gst, GstVideo

Frame = NDArray[np.uint8]


class GrayConverter:
    """Takes frames of any size, with their channels in `order`: BGR as in OpenCV, RGB, RGBA..."""

    def __init__(self, order: str = "BGR", element: str = "cudargbtogray") -> None:
        Gst.init([])
        self._order = order
        self._pipeline = Gst.parse_launch(
            f"appsrc name=in format=time ! {element} ! appsink name=out sync=false"
        )
        self._source = self._pipeline.get_by_name("in")
        self._sink = self._pipeline.get_by_name("out")
        self._pipeline.set_state(Gst.State.PLAYING)
        self._raise_bus_error()

    def close(self) -> None:
        self._pipeline.set_state(Gst.State.NULL)

    def convert(self, frame: Frame) -> Frame:
        if frame.dtype != np.uint8 or frame.shape[2:] != (len(self._order),) or frame.size == 0:
            raise ValueError(f"not a frame of 8-bit {self._order}: {frame.dtype} {frame.shape}")
        height, width, _ = frame.shape
        caps = f"video/x-raw,format={self._order},width={width},height={height},framerate=0/1"
        self._source.set_property("caps", Gst.Caps.from_string(caps))
        # The element knows tight rows by the buffer's size, so any width needs no padding.
        self._source.emit("push-buffer", Gst.Buffer.new_wrapped(frame.tobytes()))

        # appsink does not report errors, so it must not be left to wait for ever.
        while (sample := self._sink.emit("try-pull-sample", Gst.SECOND // 10)) is None:
            self._raise_bus_error()
            if self._sink.get_property("eos"):
                raise RuntimeError("the pipeline has stopped")

        # Output rows are padded, to 1004 bytes for 1003 pixels, so a reshape would fail.
        gray = GstVideo.VideoInfo.new_from_caps(sample.get_caps())
        pixels = bytearray(sample.get_buffer().extract_dup(0, gray.stride[0] * gray.height))
        return np.frombuffer(pixels, np.uint8).reshape(gray.height, -1)[:, : gray.width]

    def _raise_bus_error(self) -> None:
        message = self._pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
        if message is not None:
            self.close()
            raise RuntimeError(message.parse_error()[0].message)


def capture(number: int) -> Frame:
    """Stands for a camera."""
    y, x = np.mgrid[:200, :1003]
    return np.dstack([x, y, np.full_like(x, number * 100)]).astype(np.uint8)


def main() -> None:
    with closing(GrayConverter()) as converter:
        for number in range(3):
            gray = converter.convert(capture(number))
            height, width = gray.shape
            sys.stdout.buffer.write(f"P5 {width} {height} 255\n".encode() + gray.tobytes())


if __name__ == "__main__":
    main()
