#!/bin/sh
# Colour bars to a grey PNG. Usage: test-pattern.sh [OUTPUT.png]
# The shell opens the file, as gst-launch-1.0 would parse its name.
exec gst-launch-1.0 -q videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=1280,height=720 ! \
  cudargbtogray ! pngenc ! filesink location=/dev/fd/3 3>>"${1:-gray.png}"
