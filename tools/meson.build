command = disabler()
wants_command = get_option('command').disable_auto_if(meson.is_subproject())
vips = dependency('vips', version: '>= 8.14', include_type: 'system',
                  required: get_option('python') ? true : wants_command)
if not vips.found()
  subdir_done()
endif

# With sanitizers, optimising takes three times as long, and little here is a pixel loop.
tools_options = get_option('b_sanitize') == 'none' ? [] : ['optimization=0']
# It comes with GStreamer's CUDA library, and lets more streams go to NVDEC.
codec_parsers = dependency(have_cuda_memory ? 'gstreamer-codecparsers-1.0' : '',
  version: gst_version, include_type: 'system', required: false)
reader_deps = [
  gst_deps, gst_app, vips, codec_parsers, core_dep,
  dependency('gstreamer-pbutils-1.0', version: gst_version, include_type: 'system'),
]
reader_include = include_directories('.', '../gst')
reader = static_library('reader', media_sources,
  'reader/byte_stream.cpp', 'reader/container.cpp', 'reader/decoder.cpp', 'reader/gray_chain.cpp',
  'reader/input.cpp', 'reader/codecs.cpp', 'reader/packages.cpp', 'reader/picture.cpp',
  'reader/picture_stream.cpp', 'reader/pipeline.cpp', 'reader/pnm.cpp', 'reader/reader.cpp',
  'reader/h264_range.cpp', 'reader/launch_line.cpp', 'reader/mp4_index.cpp',
  'reader/deinterlace_flatten.cpp',
  cpp_args: ['-DGST_USE_UNSTABLE_API', '-DHAVE_CODEC_PARSERS=@0@'.format(codec_parsers.found())],
  include_directories: reader_include,
  dependencies: reader_deps,
  override_options: tools_options,
)
reader_dep = declare_dependency(link_with: reader, include_directories: reader_include,
  dependencies: reader_deps)

if wants_command.disabled()
  subdir_done()
endif
command = executable('cudagray',
  'command/main.cpp', 'command/numbered_name.cpp', 'command/options.cpp', 'command/output_file.cpp',
  'command/report.cpp', 'command/video_writer.cpp', 'command/writer.cpp',
  cpp_args: [
    plugin_args,
    '-DBIN_DIR="@0@"'.format(prefix / get_option('bindir')),
    '-DPLUGIN_DIR="@0@"'.format(installed_dir),
  ],
  dependencies: reader_dep,
  override_options: tools_options,
  link_depends: plugin,
  install: true,
)
install_man('cudagray.1')
# Its presence tells the command that it runs from a build tree.
configure_file(output: 'cudagray-uninstalled', configuration: {})
