#!/bin/sh
# Decodes one frame of a source, and prints the elements that turn its format into grey.
# Usage: pick-element.sh filesrc location=FILE, or any other source element with its properties
set -eu

# decodebin's format is known only once it runs, and gst-launch cannot choose an element by then.
decoded_format() {
  gst-launch-1.0 -v "$@" ! decodebin ! video/x-raw ! fakesink name=probe num-buffers=1 2>/dev/null |
    sed -n 's/.*probe.GstPad:sink: caps = .*format=(string)\([[:alnum:]_]*\).*/\1/p' | head -n 1
}

takes() {
  gst-launch-1.0 fakesrc num-buffers=0 ! "video/x-raw,format=$2" ! "$1" backend=cpu ! fakesink \
    >/dev/null 2>&1
}

# A pipe can be read only once, so its format stays unknown.
format=
case ${2-} in
  location=*) [ ! -f "${2#location=}" ] || format=$(decoded_format "$@") ;;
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
