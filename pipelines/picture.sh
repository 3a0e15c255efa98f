#!/bin/sh
# A picture, or the first frame of a video, to a grey picture.
# Usage: picture.sh INPUT OUTPUT.png|.jpg
set -eu
case ${2-} in
  *.png) encoder=pngenc ;;
  *.jpg | *.jpeg) encoder=jpegenc ;;
  *) echo "usage: picture.sh INPUT OUTPUT.png|.jpg" >&2 && exit 2 ;;
esac

# videoconvert does nothing if the decoder gives RGB already. -v shows the backend, in `stats`.
exec gst-launch-1.0 -v \
  filesrc location="$1" ! decodebin ! videoconvert ! \
  cudargbtogray ! \
  "$encoder" snapshot=true ! filesink location="$2"
