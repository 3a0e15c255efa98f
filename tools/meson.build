command = disabler()
if wants_command.disabled() or is_disabler(media_dep)
  subdir_done()
endif

command = executable('cudagray',
  'command/folder_job.cpp', 'command/info.cpp', 'command/main.cpp', 'command/numbered_name.cpp',
  'command/options.cpp', 'command/output_file.cpp', 'command/picture_encoder.cpp',
  'command/report.cpp', 'command/writer.cpp',
  cpp_args: plugin_args,
  cpp_pch: '../src/pch/standard.hpp',
  dependencies: [media_dep, cuda_dep],
  override_options: media_options,
  install: true,
)
install_man('cudagray.1')
