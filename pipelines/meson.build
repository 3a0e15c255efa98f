strided_frames = executable('strided-frames', 'strided-frames.cpp',
  dependencies: [gst_deps, gst_app])

apriltag = dependency('apriltag', include_type: 'system', required: false, disabler: true)
apriltags = executable('apriltags', 'apriltags.cpp', dependencies: [gst_deps, gst_app, apriltag])

if have_cuda_memory
  device_pointer_source = files('device-pointer.cpp')
  histogram = custom_target('histogram',
    input: 'histogram.cu',
    output: 'histogram.o',
    depfile: 'histogram.d',
    command: nvcc_command,
  )
  device_pointer = executable('device-pointer', device_pointer_source, histogram,
    dependencies: [gst_deps, gst_app, gst_cuda_dep, cudart_dep])
endif
