subdir('interop')

element = static_library('element', interop_sources,
  'allocation.cpp', 'caps.cpp', 'enums.cpp', 'filter.cpp', 'frame_allocator.cpp',
  'frame_layout.cpp', 'frame_pool.cpp', 'lifecycle.cpp', 'mapped_frame.cpp', 'metas.cpp',
  'negotiation.cpp', 'pool_wait.cpp', 'properties.cpp', 'rgb_to_gray.cpp', 'streaming.cpp',
  'thread_pool.cpp', 'timing_report.cpp', 'yuv_to_gray.cpp',
  dependencies: [gst_deps, gst_cuda_dep, core_dep],
  gnu_symbol_visibility: 'hidden',
)
element_dep = declare_dependency(
  link_with: element,
  include_directories: '.',
  dependencies: [gst_deps, core_dep],
)

plugin_source = files('plugin.cpp')
plugin_args = [
  '-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DVERSION="@0@"'.format(meson.project_version()),
]
# The version script keeps our copy of cudart apart from the application's.
plugin = shared_module('gstcudagray', plugin_source,
  cpp_args: plugin_args,
  dependencies: [element_dep, cuda_dep],
  link_args: [
    '-Wl,--no-undefined',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ],
  link_depends: 'exports.map',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
)

plugin_dir = meson.current_build_dir()
meson.add_devenv({'GST_PLUGIN_PATH': plugin_dir}, method: 'prepend')
