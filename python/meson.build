# The build tree holds the package as it is installed, so PYTHONPATH=build/python imports it.
py = import('python').find_installation('python3', pure: false)
nanobind_root = fs.parent(
  run_command(py, '-m', 'nanobind', '--include_dir', check: true).stdout().strip())
# One build then suits every later Python.
stable_abi = {}
if meson.version().version_compare('>= 1.3')
  if get_option('python.allow_limited_api') and py.language_version().version_compare('>= 3.12')
    stable_abi = {'limited_api': '3.12'}
  endif
endif
nanobind_headers = declare_dependency(
  # Modules in one domain share their types and their translators of exceptions.
  compile_args: ['-isystem' + nanobind_root / 'include', '-DNDEBUG', '-DNB_DOMAIN=cudagray',
                 stable_abi == {} ? [] : '-DPy_LIMITED_API=0x030c0000'],
  dependencies: py.dependency(include_type: 'system'),
)
# Through a file of our own, as meson takes no source by an absolute path within the project, where
# a virtual environment may be.
nanobind = static_library('nanobind', 'native/nanobind.cpp',
  cpp_args: ['-isystem' + nanobind_root / 'src', '-isystem' + nanobind_root / 'ext/robin_map/include',
             '-fno-strict-aliasing'],
  dependencies: nanobind_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=2'],
)
gil = static_library('gil', 'native/gil.cpp', dependencies: nanobind_headers,
  override_options: ['cpp_eh=none'])

module_link_args = [
  own_runtime, '-Wl,--version-script=' + meson.current_source_dir() / 'native/exports.map']
module_dep = declare_dependency(
  link_with: [nanobind, gil],
  include_directories: '.',
  dependencies: [nanobind_headers, core_dep],
)

arrays_sources = files('native/array_layout.cpp', 'native/arrays_module.cpp')
frames_code = static_library('frames', 'native/frame_queue.cpp', 'native/frames_module.cpp',
  'native/pipeline_source.cpp', 'native/pixels.cpp', 'native/video.cpp',
  have_cuda ? 'native/gpu_frames.cpp' : 'native/absent.cpp',
  dependencies: [module_dep, media_dep, cuda_headers],
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=1'],
)
frames_dep = declare_dependency(
  link_whole: frames_code,
  dependencies: [module_dep, media_dep],
  # We keep the unwinder that is linked in. libheif, which is C++, must find libgcc's before the one
  # that GStreamer brings: see docs/install.md.
  link_args: own_runtime.length() == 0 ? [] : [
    '-Wl,--push-state,--no-as-needed,-lgcc_eh,-l:libgcc_s.so.1,--pop-state'],
)
pipeline_dep = declare_dependency(
  sources: files('native/pipeline.cpp'),
  compile_args: '-DHAVE_CUDA_MEMORY=@0@'.format(have_cuda_memory),
  include_directories: ['.', '../gst', core_include],
  dependencies: [gst_deps, gst_app],
)

subdir('cudagray')
