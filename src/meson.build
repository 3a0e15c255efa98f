# The core gets no GLib include path, so it cannot come to depend on GStreamer.
core_include = include_directories('.')
core_sources = files('core/backend.cpp', 'core/cores.cpp', 'core/row_pass.cpp',
  'core/thread_pool.cpp', 'cpu/converter.cpp', 'cpu/copy_rows.cpp', 'cpu/fill_rows.cpp')
highway = dependency('libhwy', version: '>= 1.0.3', include_type: 'system')

# With ASan's check of scopes, its many inlined vectors take three times as long to compile.
vector_loops = static_library('vector-loops', 'cpu/convert_rows.cpp', 'cpu/scaler.cpp',
  cpp_args: cpp.get_supported_arguments('-fno-sanitize-address-use-after-scope'),
  dependencies: highway,
  gnu_symbol_visibility: 'hidden',
)

subdir('cuda')
core_sources += cuda_sources

# Neither the kernel nor the CUDA runtime is in here, so that tests can link fakes of both.
core = static_library('core', core_sources,
  link_whole: vector_loops,
  dependencies: [cuda_headers, highway, dependency('dl'), dependency('threads')],
  gnu_symbol_visibility: 'hidden',
)
core_dep = declare_dependency(link_with: core, include_directories: core_include)

# For whatever reads files and streams. The plugin does not.
media_sources = files('media/redact.cpp')
