package_dir = py.get_install_dir() / 'cudagray'
package_sources = files('__init__.py', '_arrays.pyi', '_frames.pyi', '_libraries.py', '_options.py',
  '_reader.py', '_to_gray.py', 'py.typed')
package = []
foreach file : package_sources
  package += fs.copyfile(file, install: true, install_dir: package_dir,
    install_tag: 'python-runtime')
endforeach
package += custom_target('bundled-plugin', input: plugin, output: '@PLAINNAME@',
  command: ['cp', '@INPUT@', '@OUTPUT@'],
  install: true, install_dir: package_dir, install_tag: 'python-runtime')

# It takes the table of formats from gst/, and links no GStreamer.
package += py.extension_module('_arrays', arrays_sources,
  cpp_args: plugin_args,
  dependencies: [module_dep, cuda_dep, gst_deps[0].partial_dependency(compile_args: true)],
  link_args: module_link_args,
  override_options: ['optimization=2'],
  install: true, subdir: 'cudagray', install_tag: 'python-runtime')
package += py.extension_module('_frames', turn_kernel,
  dependencies: [frames_dep, have_cuda ? cudart_dep : []],
  link_args: module_link_args,
  install: true, subdir: 'cudagray', install_tag: 'python-runtime')
alias_target('python-package', package)
