#!/bin/sh
# Colour bars to a grey PNG. Usage: test-pattern.sh [OUTPUT.png]
set -eu
# shellcheck source=pipelines/common.sh
. "$(dirname "$(realpath "$0")")/common.sh"
gst-launch-1.0 -q videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=1280,height=720 ! \
  pngenc ! fdsink 2>/dev/null | exec_cudagray --type png -- - "${1:-gray.png}"
