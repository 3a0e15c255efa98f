#!/usr/bin/env bash
# A camera, shown live in grey until Ctrl-C. Usage: camera.sh [DEVICE]
# The window needs a video sink, such as those of gstreamer1.0-x or gstreamer1.0-gl.
set -euo pipefail
# shellcheck source=pipelines/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"
exec_cudagray --quiet --type jpg -- "${1:-/dev/video0}" - |
  "$here/launch.sh" -q fdsrc ! jpegdec ! videoconvert ! autovideosink sync=false
