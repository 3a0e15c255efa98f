#!/bin/sh
# A picture, or the first frame of a video, to a grey picture.
# Usage: picture.sh INPUT OUTPUT.png|.jpg
set -eu
case ${2-} in
  *.png) encoder=pngenc ;;
  *.jpg | *.jpeg) encoder=jpegenc ;;
  *) echo "usage: picture.sh INPUT OUTPUT.png|.jpg" >&2 && exit 2 ;;
esac

to_gray=$("$(dirname "$(realpath "$0")")/pick-element.sh" filesrc location="$1")

# -v shows the backend, in `stats`.
# shellcheck disable=SC2086  # $to_gray may be several words.
exec gst-launch-1.0 -v \
  filesrc location="$1" ! decodebin ! \
  $to_gray ! \
  "$encoder" snapshot=true ! filesink location="$2"
