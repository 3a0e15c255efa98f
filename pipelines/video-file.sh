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

here=$(dirname "$(realpath "$0")")
to_gray=$("$here/pick-element.sh" filesrc location="$1")

# Players expect YUV in limited range, hence the videoconvert.
# shellcheck disable=SC2086  # $to_gray and $encode hold several words.
exec "$here/launch.sh" -v -e \
  filesrc location="$1" ! decodebin async-handling=true ! \
  $to_gray ! queue ! \
  videoconvert ! video/x-raw,format=I420,colorimetry=bt709 ! \
  $encode ! filesink location="$2"
