# shellcheck shell=bash
# The system packages that the scripts need, and how they are found and installed.

# Debian's name, what to look for on another distribution, and a command that shows it is there.
package_table='
g++                               |a C++20 compiler                    |command -v c++
meson                             |Meson                               |command -v meson
ninja-build                       |Ninja                               |command -v ninja
pkg-config                        |pkg-config                          |command -v pkg-config
libhwy-dev                        |Highway, with headers               |pkg-config libhwy
libgstreamer1.0-dev               |GStreamer, with headers             |pkg-config gstreamer-1.0
libgstreamer-plugins-base1.0-dev  |gst-plugins-base, with headers      |pkg-config gstreamer-video-1.0
libgstreamer-plugins-bad1.0-dev   |gst-plugins-bad, with headers       |pkg-config gstreamer-cuda-1.0
libavdevice-dev                   |FFmpeg, with headers                |pkg-config libavdevice libswscale
libjpeg-dev                       |libjpeg-turbo, with headers         |pkg-config libjpeg
libpng-dev                        |libpng, with headers                |pkg-config libpng
libtiff-dev                       |libtiff, with headers               |pkg-config libtiff-4
libdeflate-dev                    |libdeflate, with headers            |pkg-config libdeflate
libwebp-dev                       |libwebp, with headers               |pkg-config libwebpdemux
libheif-dev                       |libheif, with headers               |pkg-config libheif
libexif-dev                       |libexif, with headers               |pkg-config libexif
liblcms2-dev                      |Little CMS, with headers            |pkg-config lcms2
gstreamer1.0-tools                |gst-launch-1.0                      |command -v gst-launch-1.0
gstreamer1.0-plugins-base         |gst-plugins-base                    |has_element decodebin
gstreamer1.0-plugins-good         |gst-plugins-good                    |has_element vp9enc
gstreamer1.0-plugins-bad          |gst-plugins-bad, with zbar          |has_element zbar
gstreamer1.0-plugins-ugly         |gst-plugins-ugly, with x264         |has_element x264enc
gstreamer1.0-libav                |gst-libav                           |has_element avdec_h264
gstreamer1.0-x                    |gst-plugins-base, with Pango        |has_element timeoverlay
gir1.2-gst-rtsp-server-1.0        |gst-rtsp-server, with introspection |has_typelib GstRtspServer
python3-dev                       |Python 3, with headers              |pkg-config python3
python3-opencv                    |OpenCV for Python, with GStreamer   |/usr/bin/python3 -c "import cv2"
python3-gi                        |PyGObject                           |/usr/bin/python3 -c "import gi"
python3-venv                      |Python 3, with venv                 |/usr/bin/python3 -c "import ensurepip"
bubblewrap                        |Bubblewrap                          |command -v bwrap
build-essential                   |the tools that every package needs  |dpkg -s build-essential
ca-certificates                   |CA certificates                     |compgen -G "/etc/ssl/certs/*.crt"
ccache                            |ccache                              |command -v ccache
clang-format                      |clang-format                        |command -v clang-format
clang-tidy-22                     |clang-tidy 22                       |command -v run-clang-tidy-22
cmake                             |CMake                               |command -v cmake
curl                              |curl                                |command -v curl
debhelper                         |debhelper                           |command -v dh
ffmpeg                            |FFmpeg                              |command -v ffmpeg
g++-aarch64-linux-gnu             |a C++20 compiler for aarch64        |command -v aarch64-linux-gnu-g++
git                               |Git                                 |command -v git
libapriltag-dev                   |AprilTag, with headers              |pkg-config apriltag
libavif-bin                       |avifenc                             |command -v avifenc
libheif-examples                  |heif-enc                            |command -v heif-enc
libopencv-dev                     |OpenCV, with headers                |pkg-config opencv4
libyuv-dev                        |libyuv, with headers                |test -e /usr/include/libyuv.h
lintian                           |Lintian                             |command -v lintian
mmdebstrap                        |mmdebstrap                          |command -v mmdebstrap
openssl                           |OpenSSL                             |command -v openssl
qemu-user                         |QEMU, user mode                     |command -v qemu-aarch64
qrencode                          |qrencode                            |command -v qrencode
shellcheck                        |ShellCheck                          |command -v shellcheck
time                              |GNU time                            |type -P time
xz-utils                          |xz                                  |command -v xz'

# Nothing runs without these. The others add the command, file formats, CUDAMemory or tests.
essential_packages=(
  g++ meson ninja-build pkg-config libhwy-dev libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
  gstreamer1.0-tools gstreamer1.0-plugins-base
)

has_element() {
  gst-inspect-1.0 --exists "$1"
}

has_typelib() {
  /usr/bin/python3 -c "import gi; gi.require_version('$1', '1.0')"
}

# column_of PACKAGE NUMBER
column_of() {
  grep "^${1//./\\.} " <<<"$package_table" | cut -d '|' -f "$2" | sed 's/ *$//'
}

# A copy from pip, conda or source counts, so that sudo is not asked for in vain.
is_present() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]] ||
    eval "$(column_of "$1" 3)" >/dev/null 2>&1
}

name_missing() {
  local package
  echo "These are missing. Install them with your distribution's package manager:"
  for package in "$@"; do
    echo "  $(column_of "$package" 2) (Debian's $package)"
  done
  for package in "$@"; do
    [[ " ${essential_packages[*]} " != *" $package "* ]] ||
      die "cannot go on without $(column_of "$package" 2)"
  done
}

# Installs whichever of the essential packages and the named ones are missing.
install_packages() {
  local package log missing=() as_root=()
  for package in "${essential_packages[@]}" "$@"; do
    is_present "$package" || [[ " ${missing[*]} " == *" $package "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  command -v apt-get >/dev/null || { name_missing "${missing[@]}" && return; }

  if [[ $(id -u) != 0 ]]; then
    command -v sudo >/dev/null || die "no sudo here; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  log=$(mktemp --tmpdir packages-XXXXXX.log)
  echo "Installing ${missing[*]}, with ${as_root[*]:+sudo }apt-get. Its output is in $log"
  {
    "${as_root[@]}" apt-get update -qq &&
      "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
  } </dev/null >"$log" 2>&1 || { cat "$log" >&2 && die "apt-get failed"; }
}
