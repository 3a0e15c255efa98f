# shellcheck shell=bash
# The set-up that the scripts here share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() {
  printf '%s\n' "${0##*/}: $*" >&2
  exit 1
}

# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

# shellcheck disable=SC2034  # For scripts/demo and scripts/test.
demo_packages=(
  libavdevice-dev libjpeg-dev libpng-dev libtiff-dev libdeflate-dev libwebp-dev libheif-dev
  libexif-dev liblcms2-dev gstreamer1.0-plugins-good gstreamer1.0-plugins-bad
  gstreamer1.0-plugins-ugly gstreamer1.0-libav
)
# Meson compiles through ccache wherever it finds it.
# shellcheck disable=SC2034  # For scripts/test.
test_packages=(
  "${demo_packages[@]}" ccache ffmpeg gir1.2-gst-rtsp-server-1.0 gstreamer1.0-x libapriltag-dev
  libavif-bin libheif-examples openssl python3-dev qrencode time
)
# GStreamer's CUDA library, for CUDAMemory, brings hundreds of packages. Only fake CUDA can use it
# without a GPU.
if "$root/scripts/find-nvcc" >/dev/null; then
  test_packages+=(libgstreamer-plugins-bad1.0-dev)
  ! nvidia-smi --list-gpus >/dev/null 2>&1 || demo_packages+=(libgstreamer-plugins-bad1.0-dev)
fi

# These take half of the suites' time, and repeat or enlarge what other cases do. The default stage
# runs them, and the other builds leave them out.
skip_long_cases() {
  local IFS=, cases=(
    a_thousand_renegotiations five_hundred_starts_and_stops a_hundred_thousand_frames
    no_band_or_thread_leaves_a_seam large_frames_in_bands_and_on_threads 'every_color_*'
    the_widest_frame_of_2_gib a_square_of_16384 sixteen_bit_white_is_summed_over_the_largest_frame
    any_failure_in_a_run_leaves_right_frames_and_nothing_held
  )
  export GST_CHECKS_IGNORE="${cases[*]}"
}

# Those of this machine's GPUs that nvcc knows, or else the oldest, whose PTX suits any later GPU.
# All the common ones take much longer to compile.
own_architectures() {
  local known own
  known=$("$("$root/scripts/find-nvcc")" --list-gpu-code 2>/dev/null | sed 's/sm_//') || true
  own=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . |
    grep -Fx "$known" | sort -u | paste -sd ,) || true
  echo "${own:-75}"
}

# configure DIR [MESON_OPTION...]. Always looks again, so a newly installed nvcc or GPU is found.
configure() {
  local again=()
  [[ ! -e $1/build.ninja ]] || again=(--reconfigure)
  meson setup "${again[@]}" "${@:2}" "$1" "$root"
}

# Likewise, for a build that runs on this machine.
configure_here() {
  configure "$@" -Dcuda-architectures="$(own_architectures)"
}
