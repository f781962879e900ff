"""How Taper's libraries and tests are built."""

_PREFIXED = dict(include_prefix = "taper", strip_include_prefix = "/")

def _includable_sources(name, srcs, deps):
    """The target, if one is needed, through which a Highway kernel includes its own file."""
    if "@deps//:highway" not in deps:
        return []
    native.cc_library(name = name + "_sources", hdrs = srcs, **_PREFIXED)
    return [":%s_sources" % name]

def taper_library(name, srcs = [], copts = [], deps = [], implementation_deps = [], **kwargs):
    """A cc_library whose headers, generated ones too, are included as "taper/<path>".

    Args:
      name: The target's name.
      srcs: As for cc_library.
      copts: As for cc_library.
      deps: What its headers include.
      implementation_deps: What only its sources include.
      **kwargs: As for cc_library.
    """
    own_sources = _includable_sources(name, srcs, deps + implementation_deps)
    native.cc_library(
        name = name,
        srcs = srcs,
        copts = ["-fopenmp"] + copts,
        implementation_deps = implementation_deps + own_sources,
        linkstatic = True,
        deps = deps,
        **(_PREFIXED | kwargs)
    )

# Tests spend their time in the library, so optimizing their own code only lengthens the build.
TEST_COPTS = ["-O0"]

def taper_test(name, deps, copts = TEST_COPTS, data = []):
    """One GoogleTest binary of the folder's *_test.cc files and its headers.

    Args:
      name: The target's name.
      deps: What it tests.
      copts: As for cc_test.
      data: As for cc_test.
    """
    srcs = native.glob(["**/*_test.cc"])
    taper_library(name = name + "_headers", hdrs = native.glob(["**/*.h"], allow_empty = True))
    native.cc_test(
        name = name,
        srcs = srcs,
        copts = copts,
        data = data,
        # These tests mean the same on every machine, however busy.
        env = {"CUDA_VISIBLE_DEVICES": "", "OMP_DYNAMIC": "false"},
        linkstatic = True,
        deps = deps + _includable_sources(name, srcs, deps) + [
            ":%s_headers" % name,
            "@deps//:gtest_main",
        ],
    )
