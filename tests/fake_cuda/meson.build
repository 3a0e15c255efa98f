# Named as the driver, so that GStreamer's CUDA library finds it already loaded. It has this
# directory to itself, which keeps it off the library path of the programs that use a real GPU.
fake_cuda_driver = shared_library('cuda', 'driver.cpp', 'runtime.cpp', 'streams.cpp',
  name_suffix: 'so.1',
  include_directories: test_include,
  dependencies: cuda_headers,
)
# With this include path, kernels compile as host C++.
fake_cuda_dep = declare_dependency(
  link_with: fake_cuda_driver,
  include_directories: ['.', test_include],
  dependencies: cuda_headers,
)
host_kernel = static_library('host-kernel',
  'host_kernel.cpp', 'host_square_kernel.cpp', 'host_tile_kernel.cpp', 'host_turn_kernel.cpp', 
  'host_gather_kernel.cpp', 'host_box_kernel.cpp',
  # Unrolled and in registers, as nvcc has it. Otherwise it is six times as slow under ASan.
  cpp_args: cpp.get_supported_arguments('-Wno-unknown-pragmas',
    '--param=max-completely-peeled-insns=2000', '-fno-sanitize-address-use-after-scope'),
  dependencies: [fake_cuda_dep, core_dep], override_options: quick_to_run)
fake_cuda_element_dep = declare_dependency(
  link_whole: host_kernel,
  dependencies: [element_dep, fake_cuda_dep],
)

fake_cuda_cases = files('faults_test.cpp', 'library_test.cpp', 'machine_test.cpp', 'wait_test.cpp',
  'work_test.cpp')
if have_cuda_memory
  fake_cuda_cases += files('interop_test.cpp', 'upload_test.cpp')
  # Not a .so, or a GST_PLUGIN_PATH that covers the build tree would find it.
  fake_cuda_plugin = shared_module('cudagray', plugin_source,
    name_prefix: 'libgst',
    name_suffix: 'fake',
    cpp_args: plugin_args,
    dependencies: fake_cuda_element_dep,
  )
  fake_cuda_example = executable('device-pointer', device_pointer_source, 'host_histogram.cpp',
    include_directories: '../../pipelines',
    dependencies: [gst_deps, gst_app, gst_cuda_dep, fake_cuda_dep],
  )
endif
