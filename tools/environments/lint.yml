# The tools that `tools/lint` and `.ci/run` use.
name: lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - buildifier=8.5.1
  - clang=22.1.0
  - clang-tools=22.1.0
  - mypy=2.3.0
  - pkg-config=0.29.2
  - ruff=0.16.9
