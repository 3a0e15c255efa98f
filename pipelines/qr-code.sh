#!/usr/bin/env bash
# Prints the text of each QR code or barcode in each frame of a picture or a video.
# zbar is in gst-plugins-bad. Usage: qr-code.sh INPUT
set -euo pipefail
(($# == 1)) || { echo "usage: qr-code.sh INPUT" >&2 && exit 2; }
here=$(dirname "$(realpath "$0")")
# shellcheck source=pipelines/common.sh
source "$here/common.sh"
open_input "$1"
to_gray=$("$here/pick-element.sh" filesrc location="$1")

# -m shows zbar's messages. It takes I420 and no GRAY8, and matrix-mode=none keeps the levels.
# shellcheck disable=SC2086  # $source and $to_gray hold several words.
scan() {
  "$here/launch.sh" -m \
    $source ! decodebin async-handling=true ! \
    $to_gray ! \
    videoconvert matrix-mode=none ! zbar ! fakesink
}

# GStreamer quotes the text, and escapes it with backslashes and octal numbers.
print_symbols() {
  sed -un 's/.*): barcode, .* symbol=(string)"\?\(\(\\.\|[^",\\]\)*\).*/\1/p' |
    sed -uE 's/\\([0-7]{3})|\\(.)/\\0\1\n\2/g; s/\\0\n\\/\\\\/g; s/\\0\n//g; s/\n//g' |
    while IFS= read -r symbol; do printf '%b\n' "$symbol"; done
}

{ { scan | print_symbols >&4; } 2>&1 | die_on_error "scan $1"; } 4>&1
