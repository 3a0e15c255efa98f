#!/bin/sh
# A camera, shown live in grey until Ctrl-C. Usage: camera.sh [DEVICE]
# The window needs a video sink, such as those of gstreamer1.0-x or gstreamer1.0-gl.
# The shell opens the device, as gst-launch-1.0 would parse its name.
exec gst-launch-1.0 -q v4l2src device=/dev/fd/3 ! videoconvert ! cudatogray ! \
  videoconvert ! autovideosink sync=false 3<"${1:-/dev/video0}"
