project('gst-cuda-gray', 'cpp',
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')

gst_version = '>= 1.22'
gst_deps = [
  dependency('gstreamer-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-base-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system'),
]

subdir('src')
subdir('gst')

gst_check = dependency('gstreamer-check-1.0', version: gst_version, include_type: 'system',
                       required: get_option('tests'))
if gst_check.found()
  subdir('pipelines')
  subdir('tests')
endif

summary('Backends', have_cuda ? 'CUDA and CPU' : 'CPU alone')
summary('CUDAMemory', have_cuda_memory, bool_yn: true)
if have_cuda
  summary({'nvcc': nvcc_version, 'GPU architectures': ' '.join(cuda_architectures)})
endif
