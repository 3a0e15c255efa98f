subdir('interop')

element = static_library('element', interop_sources,
  'buffer/layout.cpp', 'buffer/mapped_frame.cpp', 'buffer/metas.cpp', 'buffer/overlay.cpp',
  'buffer/passthrough.cpp', 'buffer/strides.cpp',
  'caps/downstream.cpp', 'caps/formats.cpp', 'caps/frame_format.cpp', 'caps/reshaping.cpp',
  'caps/size.cpp', 'caps/transform.cpp',
  'element/filter.cpp', 'element/negotiation.cpp', 'element/orientation.cpp',
  'element/properties.cpp', 'element/session.cpp', 'element/settings.cpp', 'element/start_gate.cpp',
  'element/stats.cpp', 'element/types.cpp',
  'pool/allocation.cpp', 'pool/host_pool.cpp', 'pool/memory_report.cpp', 'pool/wait.cpp',
  cpp_pch: '../src/pch/standard.hpp',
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
# Exceptions need one unwinder. In a process that loads libstdc++ before GStreamer, as Python does
# with NumPy, they would be thrown with libgcc's and resumed with libunwind's, and abort.
own_runtime = ['-static-libstdc++', '-static-libgcc']
if get_option('b_sanitize') != 'none'
  own_runtime = []  # Sanitizers intercept the shared library's functions.
elif not cpp.links('int main() { throw 0; }', args: own_runtime, name: 'static C++ runtime')
  warning('No static libstdc++ was found: the plugin can abort in Python. See docs/install.md.')
  own_runtime = []
endif

plugin_install_dir = get_option('libdir') / 'gstreamer-1.0'
# The version script keeps our copies of cudart and the C++ runtime apart from the application's.
plugin_link_args = [
  own_runtime,
  '-Wl,--no-undefined',
  '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
]
# It links the core, and not libcudagray, whose exceptions could not enter a runtime of its own.
plugin = shared_module('gstcudagray', plugin_source,
  cpp_args: plugin_args,
  dependencies: [element_dep, cuda_dep],
  link_args: plugin_link_args,
  link_depends: 'exports.map',
  install: true,
  install_dir: plugin_install_dir,
)

plugin_dir = meson.current_build_dir()
meson.add_devenv({'GST_PLUGIN_PATH': plugin_dir}, method: 'prepend')

subdir('install')
