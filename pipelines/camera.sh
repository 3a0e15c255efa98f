#!/bin/sh
# A camera, shown live in grey. Stop it with Ctrl-C.
# The window needs a video sink, such as those of gstreamer1.0-x or gstreamer1.0-gl.
# Usage: camera.sh [DEVICE]
set -eu
here=$(dirname "$(realpath "$0")")
# shellcheck source=pipelines/common.sh
. "$here/common.sh"
open_input "${1:-/dev/video0}"
to_gray=$("$here/pick-element.sh" v4l2src device="$plain_name")

# decodebin passes raw frames through, and decodes those of cameras that send JPEG.
# shellcheck disable=SC2086  # $to_gray may be several words.
exec "$here/launch.sh" -v \
  v4l2src device="$plain_name" ! decodebin async-handling=true ! \
  $to_gray ! \
  videoconvert ! autovideosink
