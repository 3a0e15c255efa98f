#!/usr/bin/env bash
# Prints the text of each QR code or barcode in each frame of a picture or a video.
set -euo pipefail
(($# == 1)) || { echo "usage: qr-code.sh INPUT" >&2 && exit 2; }

# zbar, from gst-plugins-bad, takes I420 and no GRAY8. -m shows its messages, in which GStreamer
# quotes the text and escapes it with backslashes and octal numbers.
cudagray --quiet --type png -- "$1" - |
  "$(dirname "$(realpath "$0")")/launch.sh" -m fdsrc ! pngdec ! \
    videoconvert matrix-mode=none ! zbar ! fakesink async=false |
  sed -un 's/.*): barcode, .* symbol=(string)"\?\(\(\\.\|[^",\\]\)*\).*/\1/p' |
  sed -uE 's/\\([0-7]{3})|\\(.)/\\0\1\n\2/g; s/\\0\n\\/\\\\/g; s/\\0\n//g; s/\n//g' |
  while IFS= read -r symbol; do printf '%b\n' "$symbol"; done
