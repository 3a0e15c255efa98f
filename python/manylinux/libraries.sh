#!/usr/bin/env bash
# Fills a new folder with the compilers and libraries that the wheel is built with.
# Usage: libraries.sh PREFIX WORK_FOLDER
set -euo pipefail
prefix=$1 work=$2

# conda-forge's compiler targets an old glibc, so the wheel does not depend on the machine that
# builds it. GStreamer is the oldest that we support, and is not bundled. Later builds of Lerc need a
# later libstdc++.
conda_packages=(
  python=3.12 pip gxx_impl_linux-64=13 sysroot_linux-64=2.28 cmake make nasm ninja pkg-config
  cuda-version=12.9 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-static cuda-cudart-dev
  gstreamer=1.22 gst-plugins-base=1.22 ffnvcodec-headers=12.2 dav1d-dev gnutls libvpx zlib
  lcms2 lerc=4.0.0=h27087fc_0 libdeflate libexif libjpeg-turbo libpng libtiff libwebp-base
)
pypi_packages=('auditwheel>=6.4,<7' patchelf wheel 'meson-python>=0.18' 'meson>=1.3' 'nanobind>=3.1,<4')

# Debian 13's source packages. conda-forge's FFmpeg and libheif bring encoders, and its Highway
# needs a later libgcc. The third column is a pattern for the libraries that each installs.
pool=http://deb.debian.org/debian/pool/main
sources='
ffmpeg   LGPL-2.1-or-later  lib(av|sw)  f/ffmpeg/ffmpeg_7.1.5.orig.tar.xz        de668509caf9e35e3cd162473441fdb29538c6d96ed080292b3cf9e6fc5d558f
libheif  LGPL-3.0-or-later  libheif     libh/libheif/libheif_1.23.6.orig.tar.gz  4484346dc5995319dbc11e3a1c35d0a2ec46511ce370900869337fd2c7033125
highway  Apache-2.0         libhwy      h/highway/highway_1.2.0.orig.tar.gz      7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343'

decoders=(
  h264 hevc vvc av1 libdav1d vp8 vp9 libvpx_vp8 libvpx_vp9 # libvpx is for video with alpha.
  mpeg1video mpeg2video mpeg4 'msmpeg4v*' h261 'h263*' flv theora 'vp6*' 'wmv[123]' vc1 'rv[1-4]0'
  'svq[13]' cinepak 'indeo[345]' msvideo1 msrle qtrle rpza smc dirac dvvideo mjpeg mjpegb
  cscd 'flashsv*' fraps 'tscc*' vmnc zmbv mszh zlib # Recordings of screens.
  prores aic dnxhd cfhd hap speedhq ffv1 ffvhuff huffyuv lagarith magicyuv utvideo
  rawvideo bitpacked avrp r10k r210 v210 v308 v408 v410 y41p yuv4
  apng bmp dds dpx exr fits gif jpeg2000 jpegls pam pbm pcx pfm pgm png ppm psd qoi sgi
  sunrast targa tiff wbmp webp xbm xpm xwd
)

build_ffmpeg() {
  local IFS=,
  # With every demuxer and parser, a file is recognised as it is by a distribution's FFmpeg.
  ./configure --prefix="$prefix" --cc="$CC" --enable-shared --disable-static --disable-debug \
    --extra-cflags="-I$prefix/include" --extra-ldflags="-L$prefix/lib" \
    --disable-autodetect --disable-everything --disable-programs --disable-doc \
    --disable-avfilter --disable-swresample --enable-gray \
    --enable-gnutls --enable-libdav1d --enable-libvpx --enable-zlib \
    --enable-ffnvcodec --enable-cuda --enable-nvdec --enable-hwaccel={h264,hevc,vp9,av1}_nvdec \
    --enable-decoder="${decoders[*]}" --enable-demuxers --enable-parsers --enable-indev=v4l2 \
    --enable-protocol=file,http,https,httpproxy,crypto,tcp,tls,udp,rtp,rtmp,ftp
  make -j "$(nproc)" install-libs install-headers
}

# with_cmake OPTION... The C++ runtime is linked in, as the user's may be older than the compiler.
# Another library's copy of a template would use another runtime, hence -Bsymbolic.
with_cmake() {
  cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=ON -DBUILD_TESTING=OFF \
    -DCMAKE_SHARED_LINKER_FLAGS='-static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL,-Bsymbolic' "$@"
  cmake --build build --parallel "$(nproc)" --target install
}

build_libheif() {
  with_cmake -DWITH_{DAV1D,FFMPEG_DECODER}=ON -DENABLE_PLUGIN_LOADING=OFF -DBUILD_DOCUMENTATION=OFF \
    -DWITH_{LIBDE265,X264,X265,OpenH264_DECODER,AOM_DECODER,AOM_ENCODER,EXAMPLES,GDK_PIXBUF,LIBSHARPYUV}=OFF \
    -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG'
}

build_highway() {
  with_cmake -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
}

export CONDA_PKGS_DIRS=$work/packages # licenses.py reads them, so no cleaning of a cache may take them.
micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
  "${conda_packages[@]}"
"$prefix/bin/pip" install --quiet "${pypi_packages[@]}"

mkdir -p "$prefix/sources"
while read -r name licence libraries path checksum; do
  archive=$work/${path##*/}
  sha256sum --check --status <<<"$checksum  $archive" || curl -fsSL -o "$archive" "$pool/$path"
  sha256sum --check --quiet <<<"$checksum  $archive"
  mkdir "$prefix/sources/$name"
  tar -xf "$archive" -C "$prefix/sources/$name" --strip-components=1
  (cd "$prefix/sources/$name" && "build_$name") </dev/null
  echo "$name $licence $libraries $pool/$path $checksum" >>"$prefix/sources/list" # For licenses.py.
done <<<"${sources#?}"
