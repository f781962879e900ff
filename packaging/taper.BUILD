# An installation of Taper, as repository.bzl shows it to another workspace.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "taper",
    srcs = ["lib/libtaper.so"] + glob(["lib/*.so.*"]),
    hdrs = glob(["include/**"]),
    includes = ["include"],
    linkopts = ["-pthread"],
)

cc_library(
    name = "distributed",
    srcs = ["lib/libtaper_distributed.so"],
    deps = [":taper"],
)
