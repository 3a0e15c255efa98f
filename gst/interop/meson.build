# The library's headers include the toolkit's, so it is of no use without the CUDA backend.
gst_cuda = dependency('gstreamer-cuda-1.0', version: gst_version, include_type: 'system',
  required: get_option('cuda-memory').require(have_cuda,
    error_message: 'CUDAMemory needs the CUDA backend'))
have_cuda_memory = gst_cuda.found()

if have_cuda_memory
  interop_sources = files('device_pool.cpp', 'memory.cpp', 'sharing.cpp')
  gst_cuda_dep = declare_dependency(
    compile_args: '-DGST_USE_UNSTABLE_API',
    dependencies: [gst_cuda, cuda_headers],
  )
else
  interop_sources = files('absent.cpp')
  gst_cuda_dep = []
endif
