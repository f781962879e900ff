"""How Taper's libraries and tests are built."""

def taper_library(name, copts = [], **kwargs):
    """A cc_library whose headers, generated ones too, are included as "taper/<path>".

    Args:
      name: The target's name.
      copts: Further compiler flags.
      **kwargs: As for cc_library.
    """
    native.cc_library(
        name = name,
        copts = ["-fopenmp"] + copts,
        include_prefix = "taper",
        linkstatic = True,
        strip_include_prefix = "/",
        **kwargs
    )

# Tests spend their time in the library, so optimizing their own code only lengthens the build.
TEST_COPTS = ["-O0"]

def taper_test(name, deps, size = "medium", **kwargs):
    """One GoogleTest binary.

    Args:
      name: The target's name.
      deps: What it tests.
      size: As for cc_test.
      **kwargs: As for cc_test.
    """
    native.cc_test(
        name = name,
        size = size,
        copts = TEST_COPTS,
        linkstatic = True,
        deps = deps + ["@deps//:gtest_main"],
        **kwargs
    )
