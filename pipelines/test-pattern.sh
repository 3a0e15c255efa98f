#!/bin/sh
# Colour bars to a grey PNG.
# Usage: test-pattern.sh [OUTPUT.png]
set -eu
here=$(dirname "$(realpath "$0")")
# shellcheck source=pipelines/common.sh
. "$here/common.sh"

# videotestsrc draws straight into the pinned memory that cudargbtogray offers it.
exec "$here/write-file.sh" "convert the pattern" "${1:-gray.png}" -v \
  videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=1280,height=720 ! \
  cudargbtogray ! \
  pngenc
