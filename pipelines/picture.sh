#!/bin/sh
# A picture, or the first frame of a video, to a grey picture.
# Usage: picture.sh INPUT OUTPUT.png|.jpg
set -eu
here=$(dirname "$(realpath "$0")")
# shellcheck source=pipelines/common.sh
. "$here/common.sh"

case $(extension_of "${2-}") in
  png) encoder=pngenc ;;
  jpg | jpeg) encoder=jpegenc ;;
  *) echo "usage: picture.sh INPUT OUTPUT.png|.jpg" >&2 && exit 2 ;;
esac
open_input "$1"
to_gray=$("$here/pick-element.sh" filesrc location="$1")

# -v shows the backend, in `stats`.
# identity stops the decoder. The queue drops the frames still on their way, which the encoder would
# append to its snapshot. It must never be full, as it passes on a frame that had to wait.
# shellcheck disable=SC2086  # $source and $to_gray hold several words.
exec "$here/write-file.sh" "convert $1" "$2" -v \
  $source ! decodebin async-handling=true ! \
  $to_gray ! \
  identity eos-after=2 ! queue max-size-bytes=0 max-size-time=0 ! \
  "$encoder" snapshot=true
