# What packages Taper, and the users' build tools that tests/install tries it with.
name: packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1.0
  - cmake=4.4.4
  - ninja=1.13.2
  - patchelf=0.19.2
  - rattler-build=0.63.0
