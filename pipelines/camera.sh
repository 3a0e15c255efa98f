#!/bin/sh
# A camera, shown live in grey. Stop it with Ctrl-C.
# The window needs a video sink, such as those of gstreamer1.0-x or gstreamer1.0-gl.
# Usage: camera.sh [DEVICE]
set -eu

# decodebin passes raw frames through, and decodes those of cameras that send JPEG.
exec gst-launch-1.0 -v \
  v4l2src device="${1:-/dev/video0}" ! decodebin ! videoconvert ! \
  cudargbtogray ! \
  videoconvert ! autovideosink
