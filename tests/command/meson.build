if not command.found()
  subdir_done()
endif

# It is no .so, or a GST_PLUGIN_PATH that covers the build tree would load it.
fake_camera = shared_module('fake-camera', 'fake_camera.cpp', name_suffix: 'test',
  override_options: ['b_sanitize=none'])
command_env = test_env + {
  'CUDAGRAY': command.full_path(),
  'PYTHONPATH': meson.current_source_dir() / '../launch',
}
library_user = executable('library-user', 'library_user.cpp', link_with: libcudagray_media,
  include_directories: public_include, dependencies: dependency('threads'))
helpers = {'library': [library_user], 'sources': [fake_camera], 'scripts': [fake_camera]}
foreach name : ['videos', 'damage', 'outputs', 'failures', 'pictures', 'tiff', 'bad_pictures',
                'folders', 'sources', 'scripts', 'selection', 'library']
  test('command-' + name, python,
       args: [files(name + '_test.py'), helpers.get(name, [])],
       suite: ['command', 'pipelines', 'launch'] + (name in ['outputs', 'scripts'] ? ['slowest'] : []) +
              (name in ['folders', 'library'] ? ['threads'] : []),
       env: command_env, depends: [command, plugin], timeout: 600, priority: 1)
endforeach
test('command-gpu', python, args: files('gpu_test.py'), suite: 'gpu', env: command_env,
     depends: [command, plugin], timeout: 600)
