# nvcc runs as a custom target: meson's own CUDA language tracks no headers and cannot link
# cudart statically.
nvcc = find_program('nvcc', required: false)
nvcc_search = run_command(find_program('../../scripts/find-nvcc'),
  nvcc.found() ? nvcc.full_path() : [], check: false)
have_cuda = get_option('cuda').require(nvcc_search.returncode() == 0,
  error_message: 'no nvcc 12 or later was found; CUDACXX can name one').allowed()

if not have_cuda
  if get_option('cuda').auto()
    warning('No nvcc 12 or later was found: building the CPU backend alone.')
  endif
  cuda_sources = files('absent.cpp')
  cuda_headers = []
  cuda_dep = []
  subdir_done()
endif

nvcc = find_program(nvcc_search.stdout().strip())
nvcc_banner = run_command(nvcc, '--version', check: true).stdout()
nvcc_version = nvcc_banner.split('release ')[1].split(',')[0]

# NVIDIA's and conda's toolkits sit around nvcc. Debian's is in the compiler's default paths.
cuda_root = fs.parent(fs.parent(
  run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
cuda_include_args = []
cuda_library_dirs = []
cuda_targets = [cuda_root / 'targets' / host_machine.cpu_family() + '-linux']
if host_machine.cpu_family() == 'aarch64'
  cuda_targets += cuda_root / 'targets/sbsa-linux'  # For Arm servers; the first is for Jetson.
endif
foreach dir : cuda_targets + [cuda_root]
  if cuda_root != '/usr' and fs.exists(dir / 'include/cuda_runtime_api.h')
    cuda_include_args = ['-isystem', dir / 'include']
    cuda_library_dirs = [dir / 'lib64', dir / 'lib']
    break
  endif
endforeach

nvcc_knows = run_command(nvcc, '--list-gpu-code', check: true).stdout().replace('sm_', '').split()
cuda_architectures = get_option('cuda-architectures')
# The driver compiles PTX for any later GPU that has no machine code.
ptx_architectures = cuda_architectures
if cuda_architectures.length() == 0
  ptx_architectures = ['75']
  foreach arch : ['52', '60', '61', '70', '75', '80', '86', '87', '89', '90', '100', '110', '120']
    cuda_architectures += arch in nvcc_knows ? [arch] : []
  endforeach
endif

nvcc_args = ['-std=c++20', '-O3', '--fmad=false', '-Xcompiler=-fPIC,-fvisibility=hidden']
nvcc_args += get_option('debug') ? ['-lineinfo'] : []  # It makes the kernels three times as large.
# They use nothing newer than sm_75, so the later GPUs share one run of the compiler's front end.
shared_front_end = '75' in cuda_architectures ? 75 : 1000
foreach arch : cuda_architectures
  if arch not in nvcc_knows
    error('cuda-architectures has "@0@", but nvcc @1@ takes only: @2@'.format(
      arch, nvcc_version, ', '.join(nvcc_knows)))
  endif
  front_end = arch.to_int() > shared_front_end ? shared_front_end : arch
  nvcc_args += '-gencode=arch=compute_@0@,code=sm_@1@'.format(front_end, arch)
endforeach
foreach arch : ptx_architectures
  nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(arch)
endforeach
if get_option('werror')
  nvcc_args += ['--Werror=all-warnings', '-Wno-deprecated-gpu-targets']
endif

# Meson puts its own compilers behind ccache in the same way.
ccache = find_program('ccache', required: false)
nvcc_command = [ccache.found() ? ccache : [], nvcc, nvcc_args,
                '-I', meson.project_source_root() / 'src',
                '-I', meson.project_source_root() / 'src/include',
                '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
kernels = []
foreach name : ['box_kernel', 'gather_kernel', 'kernel', 'square_kernel', 'tile_kernel', 'turn_kernel']
  kernels += custom_target(name,
    input: name + '.cu',
    output: name + '.o',
    depfile: name + '.d',
    command: nvcc_command,
  )
endforeach

cuda_sources = files('converter.cpp', 'device.cpp', 'fastest.cpp', 'fence.cpp',
  'green_context.cpp', 'pointers.cpp', 'resources.cpp', 'staging.cpp', 'transfer.cpp', 'transfer_plan.cpp', 'uploading_converter.cpp',
  'waiter.cpp')
cuda_headers = declare_dependency(compile_args: cuda_include_args)
cudart_dep = declare_dependency(
  dependencies: [
    cuda_headers,
    cpp.find_library('cudart_static', dirs: cuda_library_dirs),
    cpp.find_library('rt'),
    dependency('dl'),
    dependency('threads'),
  ],
)
cuda_dep = declare_dependency(sources: kernels, dependencies: cudart_dep)
