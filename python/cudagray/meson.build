package_dir = py.get_install_dir() / 'cudagray'
package_sources = files('__init__.py', '_arrays.pyi', '_frame.py', '_frames.pyi', '_libraries.py',
  '_options.py', '_read.py', '_reader.py', '_to_gray.py', '_transform.py', '_video.py', 'py.typed')
package = []
foreach file : package_sources
  package += fs.copyfile(file, install: true, install_dir: package_dir,
    install_tag: 'python-runtime')
endforeach

# The kernels are most of the package's size, so its three binaries share one copy.
package_cuda = []
if have_cuda
  package_kernels = shared_library('cudagray-kernels',
    dependencies: cuda_dep,
    link_args: [own_runtime, '-Wl,--version-script=' + meson.current_source_dir() / '../native/kernels.map'],
    install: true, install_dir: package_dir, install_tag: 'python-runtime')
  package += package_kernels
  package_cuda = declare_dependency(link_with: package_kernels, dependencies: cudart_dep)
endif

package += shared_module('cudagray', plugin_source,
  name_prefix: 'libgst',
  cpp_args: plugin_args,
  dependencies: [element_dep, package_cuda],
  link_args: plugin_link_args,
  install: true, install_dir: package_dir, install_rpath: '$ORIGIN', install_tag: 'python-runtime')
package += shared_module('cudagray-pipeline',
  dependencies: pipeline_dep,
  link_args: module_link_args,
  override_options: ['optimization=1'],
  install: true, install_dir: package_dir, install_tag: 'python-runtime')
package += py.extension_module('_arrays', arrays_sources,
  cpp_args: plugin_args,
  dependencies: [module_dep, package_cuda],
  link_args: module_link_args,
  override_options: ['optimization=2'],
  kwargs: stable_abi,
  install: true, subdir: 'cudagray', install_rpath: '$ORIGIN', install_tag: 'python-runtime')
package += py.extension_module('_frames',
  dependencies: [frames_dep, package_cuda],
  link_args: module_link_args,
  kwargs: stable_abi,
  install: true, subdir: 'cudagray', install_rpath: '$ORIGIN', install_tag: 'python-runtime')
alias_target('python-package', package)
