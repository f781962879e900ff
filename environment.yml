# What `tools/bazel` installs on first use. The linters and LibTorch have environments of their
# own, in tools/environments/.
name: taper
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bazel=7.7.1
  - gxx_linux-64=14.4.0
  - pkg-config=0.29.2
  - python=3.13
  - dlpack=1.3
  - eigen=5.0.1
  - gtest=1.18.0
  - indicators=2.3
  - libabseil=20260107.1
  - libhwy=1.4.0
  - libpng=1.6.59
  - libzip=1.12.1
  - nlohmann_json=3.12.0
  - onednn=3.13.4=omp*
  - openmpi=5.0.11
  - pcre2=10.47
  - pybind11=3.1.0
  - zlib=1.3.2
