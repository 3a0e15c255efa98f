#!/bin/sh
# Decodes one frame of a source, and prints the elements that turn its format into grey.
# Usage: pick-element.sh filesrc location=FILE, or any other source element with its properties
set -eu
here=$(dirname "$(realpath "$0")")
launch=$here/launch.sh
# shellcheck source=pipelines/common.sh
. "$here/common.sh"

# decodebin's format is known only once it runs, and gst-launch cannot choose an element by then.
# This reads the sink's log of events, as -v drops a pad's caps while another thread shows its own.
decoded_format() {
  "$launch" -v "$@" ! decodebin async-handling=true ! video/x-raw ! \
    fakesink silent=false num-buffers=1 2>/dev/null |
    sed -n 's/\\//g; s/.* E (type: caps .* format=(string)\([[:alnum:]_]*\).*/\1/p' | head -n 1
}

takes() {
  "$launch" fakesrc num-buffers=0 ! "video/x-raw,format=$2" ! "$1" backend=cpu ! fakesink \
    >/dev/null 2>&1
}

# A pipe can be read only once, so its format stays unknown.
format=
case ${2-} in
  location=*)
    if [ -f "${2#location=}" ] && [ -r "${2#location=}" ]; then
      open_input "${2#location=}"
      reader=$1
      shift 2
      format=$(decoded_format "$reader" location="$plain_name" "$@")
    fi
    ;;
  *) format=$(decoded_format "$@") ;;
esac

# If the source failed, the real pipeline will say why.
case $format in
  '' | *RGB* | *BGR* | *GBR* | RBGA | r210 | GRAY*) element=cudargbtogray ;;
  *) element=cudayuvtogray ;;
esac
if [ -n "$format" ] && takes "$element" "$format"; then
  echo "$element"
else
  echo "videoconvert ! $element"
fi
