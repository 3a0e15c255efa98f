#!/bin/sh
# A picture, or the first frame of a video, to a grey picture.
set -eu
# shellcheck source=pipelines/common.sh
. "$(dirname "$(realpath "$0")")/common.sh"
case ${2-} in
  *.[pP][nN][gG] | *.[jJ][pP][gG] | *.[jJ][pP][eE][gG]) exec_cudagray --type "${2##*.}" -- "$1" "$2" ;;
  *) usage "INPUT OUTPUT.png|.jpg" ;;
esac
