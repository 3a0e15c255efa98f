# shellcheck shell=bash
# The set-up that scripts/demo and scripts/test share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034  # Used by both scripts.
base_packages=(
  g++ meson ninja-build pkg-config libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
  gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-ugly
  gstreamer1.0-libav libhwy-dev
)

# GStreamer's CUDA library, for CUDAMemory. It brings in many packages, and is of no use without nvcc.
if command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc ]]; then
  base_packages+=(libgstreamer-plugins-bad1.0-dev gstreamer1.0-plugins-bad)
fi

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Installs whichever of the named packages are missing.
install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here. Assuming that the equivalents of these are installed: $*"
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "no sudo here; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure DIR [MESON_OPTION...]. Always looks again, so a newly installed nvcc is found.
configure() {
  local again=()
  [[ ! -e $1/build.ninja ]] || again=(--reconfigure)
  meson setup "${again[@]}" "${@:2}" "$1" "$root"
}
