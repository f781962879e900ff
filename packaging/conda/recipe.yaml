# Taper as a conda package. docs/installing.md has the command that builds it.
package:
  name: taper
  version: 0.1.0

source:
  path: ../..

build:
  script:
    file: build.sh
    # The build shares the environment, the cache and the CUDA toolkit of the user's own builds.
    env:
      BUILDER_HOME: ${{ env.get("HOME") }}
      CUDA_HOME: ${{ env.get("CUDA_HOME", default="") }}
      CUDNN_HOME: ${{ env.get("CUDNN_HOME", default="") }}
      TAPER_CUDA: ${{ env.get("TAPER_CUDA", default="") }}
      XDG_CACHE_HOME: ${{ env.get("XDG_CACHE_HOME", default="") }}
  dynamic_linking:
    # These come from __glibc, _openmp_mutex and the optional openmpi.
    missing_dso_allowlist:
      - "**/{ld-linux-x86-64,libc,libgomp,libm,libmpi}.so.*"

requirements:
  build:
    - micromamba
  # The libraries of environment.yml. Each tells the package which of its releases it can run with.
  host:
    - libabseil ==20260107.1
    - libhwy ==1.4.0
    - libpng ==1.6.59
    - libzip ==1.12.1
    - onednn ==3.13.4 omp*
    - zlib ==1.3.2
  run:
    - __glibc >=2.34
    - _openmp_mutex >=4.5
    - libgcc >=14
    - libstdcxx >=14
  run_constraints:
    # Its headers have the same paths.
    - libtorch <0a0
    # Only libtaper_distributed.so needs it.
    - openmpi >=5.0.11,<6
  # The headers' inline code ties a program to the release that it was built with.
  run_exports:
    - ${{ pin_subpackage("taper", exact=True) }}

about:
  summary: Tensors, autograd and training in C++, with LibTorch's API
  license: Apache-2.0
  license_file: LICENSE
