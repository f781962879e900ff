"""Offers a shared library that is linked on top of libtaper.so."""

def _offered_library_impl(ctx):
    return [DefaultInfo(files = depset([ctx.file.file])), ctx.attr.library[CcInfo]]

offered_library = rule(
    doc = "Builds as `file`, and is `library` to dependents, as a taper_distribution does.",
    implementation = _offered_library_impl,
    attrs = {
        "file": attr.label(allow_single_file = [".so"], mandatory = True),
        "library": attr.label(providers = [CcInfo], mandatory = True),
    },
)
