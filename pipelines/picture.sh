#!/bin/sh
# A picture, or the first frame of a video, to a grey picture.
# Usage: picture.sh INPUT OUTPUT.png|.jpg
set -eu
case ${2-} in
  *.png) encoder=pngenc ;;
  *.jpg | *.jpeg) encoder=jpegenc ;;
  *) echo "usage: picture.sh INPUT OUTPUT.png|.jpg" >&2 && exit 2 ;;
esac

here=$(dirname "$(realpath "$0")")
to_gray=$("$here/pick-element.sh" filesrc location="$1")

# -v shows the backend, in `stats`.
# identity stops the decoder. The queue drops the frames still on their way, which the encoder would
# append to its snapshot. It must never be full, as it passes on a frame that had to wait.
# shellcheck disable=SC2086  # $to_gray may be several words.
exec "$here/launch.sh" -v \
  filesrc location="$1" ! decodebin async-handling=true ! \
  $to_gray ! \
  identity eos-after=2 ! queue max-size-bytes=0 max-size-time=0 ! \
  "$encoder" snapshot=true ! filesink location="$2"
