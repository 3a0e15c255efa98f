#!/bin/sh
# Colour bars to a grey PNG.
# Usage: test-pattern.sh [OUTPUT.png]
set -eu

# videotestsrc draws straight into the pinned memory that cudargbtogray offers it.
exec "$(dirname "$(realpath "$0")")/launch.sh" -v \
  videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=1280,height=720 ! \
  cudargbtogray ! \
  pngenc ! filesink location="${1:-gray.png}"
