pytest = ['-m', 'pytest', '-p', 'no:cacheprovider', '-rs']
python_env = test_env + {
  'GST_PLUGIN_PATH': '',
  'PYTHONPATH': meson.project_build_root() / 'python',
  'G_DEBUG': 'fatal-criticals',
  'PYTHONDONTWRITEBYTECODE': '1',
  'CUDAGRAY_BUILD': meson.project_build_root(),
  'FOREIGN_MODULE_DIR': meson.current_build_dir(),
}
foreign = py.extension_module('foreign', 'foreign_module.cpp', link_with: nanobind,
  dependencies: nanobind_headers, override_options: quick_to_compile)
foreach name : ['arrays', 'geometry', 'frames', 'loop', 'videos', 'seeking', 'video', 'parallel',
                'pictures', 'process']
  test('python-' + name, py, args: [pytest, files(name + '_test.py'), '-m', 'not gpu'],
       suite: 'python', env: python_env, depends: [package, foreign], timeout: 600, priority: 1)
endforeach
test('python-docs', py, args: [pytest, files('docs_test.py'), '-m', 'not gpu'], suite: 'python',
     env: python_env, depends: [package, plugin, libcudagray, libcudagray_media, command],
     timeout: 600, priority: 1)
test('python-gpu', py, args: [pytest, meson.current_source_dir(), '-m', 'gpu'],
     suite: ['python', 'gpu'], env: python_env, depends: [package, plugin], timeout: 1200)

if have_cuda_memory
  fake_frames = shared_module('_frames',
    name_prefix: '', name_suffix: 'fake',
    link_with: host_kernel,
    dependencies: [frames_dep, fake_cuda_dep])
  test('python-fake-cuda', py, args: [pytest, files('fake_cuda_test.py')],
       suite: ['python', 'fake-cuda'],
       env: python_env + {
         'GST_REGISTRY': fake_cuda_env['GST_REGISTRY'],
         'FAKE_FRAMES': fake_frames.full_path(),
         'FAKE_PLUGIN': fake_cuda_plugin.full_path(),
       },
       depends: [package, fake_frames, fake_cuda_plugin], timeout: 600)
endif

benchmark('python', py, args: files('../bench/python.py'), env: python_env, depends: package,
          timeout: 1200, verbose: true)
benchmark('seeking', py, args: files('../bench/seeking.py'), env: python_env, depends: package,
          timeout: 1800, verbose: true)
benchmark('parallel', py, args: [files('../bench/parallel.py'), decoder_limit, command],
          env: python_env, depends: package, timeout: 3600, verbose: true)
