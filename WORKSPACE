workspace(name = "taper")

load("//third_party:conda.bzl", "conda_repository")
load("//third_party:cuda.bzl", "cuda_repository")

conda_repository(
    name = "deps",
    build_file = "//third_party:deps.BUILD",
    paths = [
        "bin/python3",
        "include/absl",
        "include/dlpack",
        "include/eigen3",
        "include/gmock",
        "include/gtest",
        "include/hwy",
        "include/indicators",
        "include/nlohmann",
        "include/oneapi",
        "include/dnnl.h",
        "include/dnnl.hpp",
        "include/mpi.h",
        "include/mpi_portable_platform.h",
        "include/pcre2.h",
        "include/png.h",
        "include/pngconf.h",
        "include/pnglibconf.h",
        "include/pybind11",
        "include/python3.13",
        "include/zconf.h",
        "include/zip.h",
        "include/zipconf.h",
        "include/zlib.h",
    ],
    variable = "TAPER_ENV",
)

conda_repository(
    name = "linters",
    build_file = "//third_party:linters.BUILD",
    paths = ["bin/clang-tidy"],
    variable = "TAPER_LINT_ENV",
)

cuda_repository(name = "cuda")

register_toolchains("//third_party/toolchain")
