#!/bin/sh
# A video to a grey video, without its sound.
# Usage: video-file.sh INPUT OUTPUT.webm|.mkv|.mp4 (.mp4 needs an even width and height)
set -eu
vp9="vp9enc deadline=1 cpu-used=8 min-quantizer=16 max-quantizer=16"
case ${2-} in
  *.webm) encode="$vp9 ! webmmux" ;;
  *.mkv) encode="$vp9 ! matroskamux" ;;
  *.mp4) encode="x264enc speed-preset=veryfast pass=quant ! mp4mux" ;;
  *) echo "usage: video-file.sh INPUT OUTPUT.webm|.mkv|.mp4" >&2 && exit 2 ;;
esac

to_gray=$("$(dirname "$(realpath "$0")")/pick-element.sh" filesrc location="$1")

# Players expect YUV in limited range, hence the videoconvert.
# shellcheck disable=SC2086  # $to_gray and $encode hold several words.
exec gst-launch-1.0 -v -e \
  filesrc location="$1" ! decodebin ! \
  $to_gray ! queue ! \
  videoconvert ! video/x-raw,format=I420,colorimetry=bt709 ! \
  $encode ! filesink location="$2"
