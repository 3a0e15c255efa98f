bench_sources = ['camera.cpp', 'cameras_bench.cpp', 'cpu_peers.cpp', 'element_bench.cpp',
  'frames.cpp', 'geometry_bench.cpp', 'library_bench.cpp', 'main.cpp', 'measure.cpp',
  'pipelines_bench.cpp', 'report.cpp', 'routes_bench.cpp', '../support/fixed_pool.cpp']
bench_deps = [test_deps, gst_app, core_dep, cuda_dep]
bench_args = ['-DHAVE_CUDA_MEMORY=@0@'.format(have_cuda_memory)]

libyuv = cpp.find_library('yuv', has_headers: 'libyuv/convert.h', required: false)
if libyuv.found()
  bench_deps += libyuv
  bench_args += '-DHAVE_LIBYUV'
endif

opencv = dependency('opencv4', include_type: 'system', required: false)
if opencv.found()
  bench_deps += opencv
  bench_args += '-DHAVE_OPENCV'
endif

if have_cuda
  bench_sources += ['inference_bench.cpp', 'kernel_bench.cpp', 'launch.cpp', 'pcie_bench.cpp']
  foreach name : ['load', 'reader']
    bench_sources += custom_target(name,
      input: name + '.cu',
      output: name + '.o',
      depfile: name + '.d',
      command: nvcc_command,
    )
  endforeach
  bench_args += '-DHAVE_CUDA'
  # NPP is in a full toolkit, or wherever pkg-config knows it to be.
  npp = []
  foreach name : ['nppicc', 'nppig']
    library = dependency(name + '-' + nvcc_version, include_type: 'system', required: false)
    if not library.found()
      library = cpp.find_library(name, dirs: cuda_library_dirs, required: false)
    endif
    npp += library.found() ? library : []
  endforeach
  if npp.length() == 2 and cpp.has_header('nppi.h', dependencies: [npp, cuda_headers])
    bench_deps += npp
    bench_args += '-DHAVE_NPP'
  endif
endif

bench = executable('bench', bench_sources,
  cpp_args: bench_args,
  include_directories: test_include,
  dependencies: bench_deps,
)
benchmark('speed', bench, env: test_env, depends: plugin, timeout: 600, verbose: true)
foreach part : ['library', 'scaling', 'geometry', 'routes', 'inference', 'cameras']
  benchmark(part, bench, args: part, env: test_env, depends: plugin, timeout: 600, verbose: true)
endforeach
benchmark('decoder', python, args: files('decoder.py'), env: test_env, depends: plugin,
          timeout: 600, verbose: true)
benchmark('command', python, args: [files('command.py'), command], env: test_env, timeout: 1200,
          verbose: true)

decoder_limit = executable('decoder-limit', 'decoder_limit.cpp', dependencies: media_deps)
