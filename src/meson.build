# The core gets no GLib include path, so it cannot come to depend on GStreamer.
public_include = include_directories('include')
core_include = [include_directories('.'), public_include]
core_sources = files('core/choice.cpp', 'core/cores.cpp', 'core/geometry.cpp',
  'core/library.cpp', 'core/row_pass.cpp', 'core/thread_pool.cpp', 'core/views.cpp',
  'cpu/band_converter.cpp', 'cpu/boxes.cpp', 'cpu/converter.cpp', 'cpu/copy_rows.cpp',
  'cpu/fill_rows.cpp')
highway = dependency('libhwy', version: '>= 1.0.3', include_type: 'system')

# With ASan's check of scopes, its many inlined vectors take three times as long to compile.
vector_loops = static_library('vector-loops', 'cpu/convert_rows.cpp', 'cpu/scaler.cpp',
  'cpu/write_rows.cpp',
  cpp_args: cpp.get_supported_arguments('-fno-sanitize-address-use-after-scope'),
  include_directories: public_include,
  dependencies: highway,
  gnu_symbol_visibility: 'hidden',
)

subdir('cuda')
core_sources += cuda_sources

# Neither the kernel nor the CUDA runtime is in here, so that tests can link fakes of both.
core = static_library('core', core_sources,
  link_whole: vector_loops,
  include_directories: public_include,
  dependencies: [cuda_headers, highway, dependency('dl'), dependency('threads')],
  gnu_symbol_visibility: 'hidden',
)
core_dep = declare_dependency(link_with: core, include_directories: core_include)

# Until the ABI is stable, each minor version has a soname of its own.
version_parts = meson.project_version().split('.')
soversion = '@0@.@1@'.format(version_parts[0], version_parts[1])
libcudagray = shared_library('cudagray',
  link_whole: core,
  dependencies: cuda_dep,
  # Helper threads outlive a dlclose, so their code must too.
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  version: meson.project_version(),
  soversion: soversion,
  install: true,
)
cudagray_dep = declare_dependency(link_with: libcudagray, include_directories: public_include)
meson.override_dependency('cudagray', cudagray_dep)
install_headers('include/cudagray/cudagray.hpp', subdir: 'cudagray')

# The loader searches few prefixes, and /usr/local only after ldconfig. nvcc takes no -Wl.
runtime_path = get_option('prefix') == '/usr' ? [] : '-Xlinker -rpath=${libdir}'
import('pkgconfig').generate(
  name: 'cudagray',
  description: 'RGB, YUV, mono or Bayer to grey at any size, on the CPU or the GPU',
  libraries: ['-L${libdir}', '-lcudagray', runtime_path],
)

