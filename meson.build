project('gst-cuda-gray', 'cpp',
  # Debian's tools read the version from there alone.
  version: run_command('sed', '-n', '1s/.*(\\(.*\\)).*/\\1/p', files('debian/changelog'),
    check: true).stdout().strip(),
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')

# A subproject gets its parent's build type, and meson's default would leave the SIMD code very slow.
if meson.is_subproject() and get_option('optimization') == '0'
  add_project_arguments('-O3', language: 'cpp')
endif

# A fused multiply-add rounds once where the formulas round twice.
add_project_arguments('-ffp-contract=off', language: 'cpp')

subdir('src')
summary('Backends', have_cuda ? 'CUDA and CPU' : 'CPU alone')
if have_cuda
  summary({'nvcc': nvcc_version, 'GPU architectures': ' '.join(cuda_architectures)})
endif
if not get_option('plugin')
  assert(not (get_option('python') or get_option('command').enabled() or get_option('tests').enabled()),
         'the command, the Python package and the tests need -Dplugin=true')
  subdir_done()
endif

gst_version = '>= 1.22'
gst_deps = [
  dependency('gstreamer-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-base-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system'),
]
gst_app = dependency('gstreamer-app-1.0', version: gst_version, include_type: 'system')

subdir('gst')
subdir('src/media')
subdir('tools')
if get_option('python')
  subdir('python')
endif

gst_check = dependency('gstreamer-check-1.0', version: gst_version, include_type: 'system',
                       required: get_option('tests').disable_auto_if(meson.is_subproject()))
if gst_check.found()
  subdir('pipelines')
  subdir('tests')
endif

summary('CUDAMemory', have_cuda_memory, bool_yn: true)
summary('The cudagray command', command.found(), bool_yn: true)
summary('Once installed', install_note)
