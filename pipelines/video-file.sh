#!/bin/sh
# A video to a grey video, without its sound. Ctrl-C ends it early, with a file that plays.
# Usage: video-file.sh INPUT OUTPUT.webm|.mkv|.mp4 (.mp4 needs an even width and height)
set -eu
here=$(dirname "$(realpath "$0")")
# shellcheck source=pipelines/common.sh
. "$here/common.sh"

# At faster or coarser settings, plain black and white come back a level or two off.
vp9="vp9enc deadline=1 cpu-used=4 threads=8 row-mt=true min-quantizer=16 max-quantizer=16"
case $(extension_of "${2-}") in
  webm) encode="$vp9 ! webmmux" ;;
  mkv) encode="$vp9 ! matroskamux" ;;
  mp4) encode="x264enc speed-preset=veryfast pass=quant quantizer=16 ! mp4mux" ;;
  *) echo "usage: video-file.sh INPUT OUTPUT.webm|.mkv|.mp4" >&2 && exit 2 ;;
esac
open_input "$1"
to_gray=$("$here/pick-element.sh" filesrc location="$1")

# Players expect YUV with luma from 16 to 235. videoconvert's own scaling is 2 levels high, so it
# only adds chroma, and videobalance scales: by 219/255, with 16 added.
# shellcheck disable=SC2086  # $source, $to_gray and $encode hold several words.
exec "$here/write-file.sh" "convert $1" "$2" -v -e \
  $source ! decodebin async-handling=true ! \
  $to_gray ! progressreport update-freq=1 ! queue ! \
  videoconvert matrix-mode=none ! video/x-raw,format=I420,colorimetry=bt709 ! \
  videobalance contrast=0.858824 brightness=0.053887 ! \
  $encode
