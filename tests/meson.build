gst_controller = dependency('gstreamer-controller-1.0', include_type: 'system')
gst_allocators = dependency('gstreamer-allocators-1.0', include_type: 'system')
test_deps = [gst_deps, gst_allocators, gst_check, gst_controller]
test_include = include_directories('.', '../gst', '../src', '../src/include')

# Cases take longer to compile than to run. The pixel loops that they call are the other way round.
quick_to_compile = ['optimization=1']
quick_to_run = ['optimization=3']
cases_pch = 'pch/cases.hpp'
# For libraries that define none of the product's logic, as UBSan doubles their time to compile.
without_ubsan = cpp.get_supported_arguments('-fno-sanitize=undefined')

pictures = static_library('pictures', 'support/frames.cpp', 'support/picture.cpp',
  cpp_args: without_ubsan,
  include_directories: test_include,
  dependencies: test_deps,
  override_options: quick_to_run,
)
support = static_library('support',
  'support/buffers.cpp', 'support/element.cpp', 'support/fixed_pool.cpp', 'support/pipeline.cpp',
  'support/rig.cpp', 'support/subject.cpp', 'support/suite.cpp', 'support/usage.cpp',
  'support/frame_rig.cpp', 'support/memory_paths.cpp', '../gst/caps/formats.cpp',
  link_whole: pictures,
  cpp_pch: cases_pch,
  cpp_args: without_ubsan,
  include_directories: test_include,
  dependencies: test_deps,
  override_options: quick_to_compile,
)
support_dep = declare_dependency(
  link_with: support,
  include_directories: test_include,
  dependencies: test_deps,
)

# The cases that every backend must pass. They register themselves, hence link_whole below.
shared_cases = static_library('shared-cases',
  'element/backend_test.cpp', 'element/bad_input_test.cpp', 'element/control_test.cpp',
  'element/crop_test.cpp', 'element/endurance_test.cpp', 'element/inputs_test.cpp',
  'element/interlace_test.cpp', 'element/introspection_test.cpp', 'element/layout_test.cpp',
  'element/live_test.cpp', 'element/luma_test.cpp', 'element/metadata_test.cpp',
  'element/negotiation_test.cpp', 'element/pixels_test.cpp', 'element/pool_test.cpp',
  'element/random_test.cpp', 'element/threads_test.cpp', 'element/timing_test.cpp',
  'element/videocrop_test.cpp', 'element/any_format_test.cpp', 'element/input_range_test.cpp',
  'element/bayer_test.cpp', 'element/formats_test.cpp', 'element/output_test.cpp',
  'element/passthrough_test.cpp', 'element/scale_test.cpp', 'element/scale_caps_test.cpp',
  'element/scale_metas_test.cpp', 'element/geometry_test.cpp',
  cpp_args: ['-DHAVE_CUDA_MEMORY=@0@'.format(have_cuda_memory), without_ubsan],
  cpp_pch: cases_pch,
  dependencies: support_dep,
  override_options: quick_to_compile,
)
suite_dep = declare_dependency(link_whole: shared_cases, dependencies: support_dep)

cuda_cases = files('core/bands_test.cpp', 'core/kernel_test.cpp', 'element/cuda_test.cpp',
  'element/fastest_test.cpp', 'element/overlap_test.cpp', 'library/device_test.cpp',
  'support/device_usage.cpp', 'support/pinned.cpp')
if have_cuda_memory
  cuda_cases += files('interop/frames_test.cpp', 'interop/ordering_test.cpp',
    'interop/pool_test.cpp', 'interop/sharing_test.cpp', 'interop/videocrop_test.cpp',
    'support/device.cpp')
endif
# Compiled once, and linked to the real runtime and to fake CUDA.
cuda_suite_dep = suite_dep
if have_cuda
  cuda_suite_dep = declare_dependency(
    link_whole: static_library('cuda-cases', cuda_cases,
      cpp_pch: cases_pch,
      include_directories: test_include,
      dependencies: [test_deps, gst_app, gst_cuda_dep, core_dep, cuda_headers],
      override_options: quick_to_compile),
    dependencies: [suite_dep, gst_app, gst_cuda_dep, core_dep],
  )
endif

suites = {
  'cpu': executable('cpu-suite', 'cpu_suite.cpp', 'core/simd_test.cpp',
    'core/thread_count_test.cpp', 'element/fork_test.cpp',
    'element/large_test.cpp', 'element/no_gpu_test.cpp', 'library/host_test.cpp',
    'library/process_test.cpp', 'library/threads_test.cpp', 'media/redact_test.cpp',
    'media/capacity_test.cpp', 'media/plan_test.cpp', '../src/media/plan.cpp',
    '../src/media/redact.cpp',
    cpp_pch: cases_pch, dependencies: [suite_dep, core_dep, cuda_dep, highway],
    override_options: quick_to_compile),
  'gpu': executable('gpu-suite', 'gpu_suite.cpp', 'element/large_test.cpp',
    have_cuda ? ['element/context_test.cpp', 'element/exhaustion_test.cpp',
                 'library/gpu_test.cpp'] : [],
    dependencies: [cuda_suite_dep, cuda_dep], override_options: quick_to_compile),
}
if have_cuda
  subdir('fake_cuda')
  suites += {
    'fake-cuda': executable('fake-cuda-suite', 'fake_cuda_suite.cpp', fake_cuda_cases,
      cpp_pch: cases_pch, dependencies: [cuda_suite_dep, fake_cuda_element_dep],
      override_options: quick_to_compile),
  }
endif

python = find_program('python3', required: false, disabler: true)

# A registry of the tests' own, so that the user's is neither read nor changed.
test_env = {
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
}
# Fake CUDA's element must not meet the built plugin's.
fake_cuda_env = {'GST_PLUGIN_PATH': '', 'GST_REGISTRY': meson.current_build_dir() / 'fake-cuda.bin'}
foreach name, program : suites
  env = name == 'fake-cuda' ? fake_cuda_env : test_env
  if name == 'gpu'  # Alone, because it watches the GPU's free memory.
    test(name, program, suite: name, env: env, depends: plugin, timeout: 1200, is_parallel: false,
         priority: 3)
    continue
  endif
  # Side by side, and first, as they take longest.
  foreach subject : ['rgb', 'yuv', 'cudargbtogray', 'cudayuvtogray']
    part = name + '-' + subject
    labels = [name, subject.startswith('cuda') ? 'narrow' : 'cudatogray']
    test(part, program, suite: labels + (part == 'fake-cuda-rgb' ? ['slowest'] : []),
         env: env + {'CK_RUN_SUITE': part}, depends: plugin, timeout: 600,
         priority: name == 'fake-cuda' ? 2 : 1)
  endforeach
endforeach

# For scripts/test-arm. The cpu suite has these cases too.
executable('core-suite', 'core_suite.cpp', 'core/simd_test.cpp',
  dependencies: [support_dep, core_dep, highway], build_by_default: false)

threads_suite = executable('threads-suite', 'threads_suite.cpp', 'element/threads_test.cpp',
  'library/threads_test.cpp', have_cuda ? 'support/pinned.cpp' : [],
  dependencies: [support_dep, have_cuda ? fake_cuda_element_dep : element_dep],
  build_by_default: false,
)
if get_option('b_sanitize') == 'thread'
  foreach subject : ['rgb', 'yuv']
    foreach backend : have_cuda ? ['cuda', 'cpu'] : ['cpu']
      test('-'.join(['threads', backend, subject]), threads_suite, args: backend, suite: 'threads',
           env: fake_cuda_env + {'CK_RUN_SUITE': 'threads-' + subject}, timeout: 600)
    endforeach
  endforeach
endif

foreach name : ['cpu', 'gpu']
  test('opencv-' + name, python, args: [files('launch/opencv_test.py'), name],
       suite: [name, 'launch'], env: test_env, depends: plugin, timeout: 600)
endforeach
foreach name : ['any_file', 'controls', 'overlay']
  test(name, python, args: files('launch/@0@_test.py'.format(name)),
       suite: ['pipelines', 'launch'], env: test_env, depends: plugin, timeout: 600)
endforeach
test('apriltags', python, args: [files('launch/apriltags_test.py'), apriltags],
     suite: ['pipelines', 'launch'], env: test_env, depends: plugin, timeout: 600)
test('released-interface', python,
     args: [files('launch/interface_test.py'), have_cuda_memory ? [] : '--without-cuda-memory'],
     suite: ['pipelines', 'launch'], env: test_env, depends: plugin, timeout: 600)

test('manual', python, args: files('launch/manual_test.py'), suite: 'pipelines')

test('library-allocations', executable('allocations', 'library/allocations_test.cpp',
     dependencies: [cudagray_dep, dependency('threads')]), suite: 'cpu')

embedding_test = files('launch/embedding_test.py')
test('strided-frames', python, args: [embedding_test, 'strided-frames', strided_frames],
     suite: 'cpu', env: test_env, depends: plugin, timeout: 600)
if have_cuda
  example = custom_target(input: '../docs/library.md', output: 'example.cu', capture: true,
    command: ['sed', '-n', '/^## On a GPU/,$ { /^```$/q; /^```cpp/,$ { /^```/!p } }', '@INPUT@'])
  example = executable('library-example',
    custom_target(input: example, output: 'example.o', depfile: 'example.d', command: nvcc_command),
    dependencies: [cudagray_dep, cudart_dep])
  test('library-example', python, args: [embedding_test, 'library', '--needs-gpu', example],
       suite: 'gpu', env: test_env, depends: plugin, timeout: 600)
endif
if have_cuda_memory
  test('device-pointer', python,
       args: [embedding_test, 'device-pointer', '--needs-gpu', device_pointer],
       suite: 'gpu', env: test_env, depends: plugin, timeout: 600)
  test('device-pointer-fake-cuda', python,
       args: [embedding_test, 'device-pointer', fake_cuda_example,
              '--gst-plugin-load=' + fake_cuda_plugin.full_path()],
       suite: 'fake-cuda', env: fake_cuda_env, depends: fake_cuda_plugin, timeout: 600)
  if cpp.has_header('nvtx3/nvToolsExt.h', dependencies: cuda_headers)
    profiler = shared_module('profiler', 'fake_cuda/profiler.cpp', name_suffix: 'nvtx',
      dependencies: cuda_headers)
    test('nvtx', python,
         args: [files('launch/nvtx_test.py'), profiler,
                '--gst-plugin-load=' + fake_cuda_plugin.full_path()],
         suite: ['fake-cuda', 'launch'], env: fake_cuda_env, depends: fake_cuda_plugin,
         timeout: 600)
  endif
  test('nvcodec', python, args: files('launch/nvcodec_test.py'), suite: 'gpu',
       env: test_env, depends: plugin, timeout: 600)
endif

subdir('command')
subdir('bench')
if get_option('python')
  subdir('python')
endif
