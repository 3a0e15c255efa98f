command = disabler()
wants_command = get_option('command').disable_auto_if(meson.is_subproject())
vips = dependency('vips', version: '>= 8.14', include_type: 'system',
                  required: get_option('python') ? true : wants_command)
if not vips.found()
  subdir_done()
endif

# With sanitizers, optimising takes three times as long, and little here is a pixel loop.
tools_options = get_option('b_sanitize') == 'none' ? [] : ['optimization=0']
reader_deps = [
  gst_deps, gst_app, vips,
  dependency('gstreamer-pbutils-1.0', version: gst_version, include_type: 'system'),
]
reader_include = [include_directories('.', '../gst'), core_include]
reader = static_library('reader',
  'reader/byte_stream.cpp', 'reader/container.cpp', 'reader/decoder.cpp', 'reader/gray_chain.cpp',
  'reader/input.cpp', 'reader/codecs.cpp', 'reader/packages.cpp', 'reader/picture.cpp',
  'reader/picture_stream.cpp', 'reader/pipeline.cpp', 'reader/pnm.cpp', 'reader/reader.cpp',
  'reader/launch_line.cpp', 'reader/mp4_index.cpp', 'reader/retouch.cpp',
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
  'command/main.cpp', 'command/options.cpp', 'command/output_file.cpp', 'command/report.cpp',
  'command/video_writer.cpp', 'command/writer.cpp',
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
