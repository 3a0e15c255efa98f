gst_controller = dependency('gstreamer-controller-1.0', include_type: 'system')
test_deps = [gst_deps, gst_check, gst_controller]
test_include = include_directories('.', '../gst')

# The cases that every backend must pass. They register themselves, hence link_whole below.
shared_cases = static_library('shared-cases',
  'support/buffers.cpp', 'support/fixed_pool.cpp', 'support/picture.cpp', 'support/rig.cpp',
  'support/suite.cpp',
  'element/backend_test.cpp', 'element/layout_test.cpp', 'element/metadata_test.cpp',
  'element/negotiation_test.cpp', 'element/pixels_test.cpp', 'element/pool_test.cpp',
  include_directories: test_include,
  dependencies: test_deps,
)
suite_dep = declare_dependency(
  link_whole: shared_cases,
  include_directories: test_include,
  dependencies: test_deps,
)
cuda_cases = files('core/kernel_test.cpp', 'element/cuda_test.cpp')

suites = {
  'cpu': executable('cpu-suite', 'cpu_suite.cpp', 'element/no_gpu_test.cpp',
    dependencies: suite_dep),
  'gpu': executable('gpu-suite', 'gpu_suite.cpp',
    have_cuda ? cuda_cases + files('element/context_test.cpp') : [],
    dependencies: [suite_dep, core_dep, cuda_dep]),
}
if have_cuda
  suites += {
    'standin': executable('standin-suite', 'standin_suite.cpp', cuda_cases,
      'standin/host_kernel.cpp', 'standin/machine_test.cpp', 'standin/runtime.cpp',
      include_directories: 'standin',
      dependencies: [suite_dep, element_dep, cuda_headers]),
  }
endif

python = find_program('python3', required: false, disabler: true)

# A registry of the tests' own, so that the user's is neither read nor changed.
test_env = {
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
}
foreach name, program : suites
  # The stand-in's element is linked in, and must not meet the built plugin's.
  env = name == 'standin' ? {'GST_REGISTRY': meson.current_build_dir() / 'standin.bin'} : test_env
  test(name, program, suite: name, env: env, depends: plugin, timeout: 600)
endforeach
foreach name : ['cpu', 'gpu']
  test('opencv-' + name, python, args: [files('launch/opencv_test.py'), name], suite: name,
       env: test_env, depends: plugin, timeout: 600)
endforeach
test('pipelines', python, args: files('launch/pipelines_test.py'), suite: 'pipelines',
     env: test_env, depends: plugin, timeout: 600)

subdir('bench')
