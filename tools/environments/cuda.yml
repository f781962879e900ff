# A CUDA toolkit, for a machine that has none. Point CUDA_HOME at it.
name: cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.0
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-driver-dev
  - cuda-nvcc-impl
  - cuda-nvrtc-dev
  - libcublas-dev
  - libcudnn-dev=9
  - libcufft-dev
  - libcusolver-dev
  - libcusparse-dev
  - nccl=2
