# What `tools/lint` runs.
name: lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - buildifier=8.5.1
  - clang=22.1.0
  - clang-tools=22.1.0
  - mypy=2.3.0
  - ruff=0.16.9
