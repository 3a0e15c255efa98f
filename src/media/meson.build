# The reader of files and streams, for the command, the Python package and libcudagray-media. The plugin
# does not link it.
wants_command = get_option('command').disable_auto_if(meson.is_subproject())
media_deps = [core_dep, dependency('glib-2.0', include_type: 'system')]
# FFmpeg's libraries are those of 5.1.
foreach name, version : {'libavformat': '59.27', 'libavcodec': '59.37', 'libavdevice': '59.7',
                         'libavutil': '57.28', 'libswscale': '6.7', 'libjpeg': '2.1', 'libpng': '1.6.32',
                         'libtiff-4': '4.5', 'libwebpdemux': '1.2', 'libheif': '1.15',
                         'libdeflate': '1.14', 'libexif': '0.6', 'lcms2': '2.14'}
  media_deps += dependency(name, version: '>= ' + version, include_type: 'system', disabler: true,
                           required: get_option('python') ? true : wants_command)
endforeach

# With sanitizers, optimising takes three times as long, and little here is a pixel loop.
media_options = get_option('b_sanitize') == 'none' ? [] : ['optimization=0']
media = static_library('media',
  'byte_stream.cpp', 'cursor_cache.cpp', 'deinterlace_flatten.cpp', 'description.cpp',
  'file_workers.cpp', 'folder.cpp', 'gray_converter.cpp', 'index.cpp', 'input.cpp', 'list_medium.cpp',
  'open_medium.cpp', 'plan.cpp', 'random_access.cpp', 'reader.cpp', 'reconnect.cpp', 'redact.cpp',
  'selector.cpp', have_cuda ? 'gpu.cpp' : 'absent.cpp',
  'picture/animated_avif.cpp', 'picture/canvas.cpp', 'picture/ffmpeg.cpp', 'picture/heif.cpp',
  'picture/icon.cpp', 'picture/jpeg.cpp',
  'picture/picture_medium.cpp', 'picture/picture_source.cpp', 'picture/png.cpp', 'picture/tiff.cpp',
  'picture/tiff_page.cpp', 'picture/webp.cpp',
  'video/access.cpp', 'video/decoder.cpp', 'video/decoder_pool.cpp',
  'video/decoder_supply.cpp', 'video/device_frames.cpp',
  'video/demuxer.cpp', 'video/encoder.cpp',
  'video/frame_adapter.cpp', 'video/indexer.cpp', 'video/log.cpp', 'video/loss_detector.cpp',
  'video/packet_finder.cpp', 'video/parallel_decoder.cpp',
  'video/pixel_formats.cpp', 'video/playback.cpp', 'video/probe.cpp',
  'video/regularity.cpp',
  'video/rewindable.cpp', 'video/scan.cpp', 'video/segment_workers.cpp', 'video/splitter.cpp',
  'video/spread.cpp', 'video/syntax.cpp', 'video/timeline.cpp',
  'video/video_medium.cpp', 'video/video_seeker.cpp',
  cpp_args: plugin_args,
  cpp_pch: '../pch/standard.hpp',
  dependencies: [media_deps, cuda_headers],
  gnu_symbol_visibility: 'hidden',
  override_options: media_options,
)
media_dep = declare_dependency(link_with: media, dependencies: media_deps)

libcudagray_media = disabler()
if wants_command.disabled() or is_disabler(media_dep)
  subdir_done()
endif

libcudagray_media = shared_library('cudagray-media', 'library.cpp',
  dependencies: [media_dep, cuda_dep],
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  override_options: media_options,
  version: meson.project_version(),
  soversion: soversion,
  install: true,
)
meson.override_dependency('cudagray-media',
  declare_dependency(link_with: libcudagray_media, include_directories: public_include))
install_headers('../include/cudagray/media.hpp', subdir: 'cudagray')
import('pkgconfig').generate(
  name: 'cudagray-media',
  description: 'Grey frames from pictures, videos, cameras and URLs, in order or by number',
  libraries: ['-L${libdir}', '-lcudagray-media', runtime_path],
)
