#!/bin/sh
# A camera, shown live in grey. Stop it with Ctrl-C.
# Usage: camera.sh [DEVICE]
set -eu

# decodebin passes raw frames through, and decodes those of cameras that send JPEG.
exec gst-launch-1.0 -v \
  v4l2src device="${1:-/dev/video0}" ! decodebin ! videoconvert ! \
  cudargbtogray ! \
  videoconvert ! autovideosink
