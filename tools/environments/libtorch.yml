# The reference for comparisons and benchmarks. It needs another Abseil than Taper's environment.
name: libtorch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch-cpu=2.14.1
