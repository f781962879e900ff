"""Joins Taper's layers into the files that users get."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _taper_distribution_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    layers = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    objects, flags = [], []
    for layer in layers.linking_context.linker_inputs.to_list():
        if layer.owner in [target.label for target in ctx.attr.without]:
            continue
        flags += layer.user_link_flags
        for library in layer.libraries:
            objects += library.pic_objects

    link_arguments = dict(
        actions = ctx.actions,
        name = ctx.label.name,
        cc_toolchain = toolchain,
        feature_configuration = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain),
        compilation_outputs = cc_common.create_compilation_outputs(pic_objects = depset(objects)),
    )
    _, archived = cc_common.create_linking_context_from_compilation_outputs(
        disallow_dynamic_library = True,
        **link_arguments
    )
    shared = cc_common.link(
        output_type = "dynamic_library",
        additional_inputs = [ctx.file._version_script],
        user_link_flags = flags + [
            # Calls within the library skip the PLT and cannot land in PyTorch.
            "-Wl,-Bsymbolic-functions",
            "-Wl,--no-undefined",
            # The installer puts the dependencies in the first. Conda and Bazel use the second.
            "-Wl,-rpath,$ORIGIN/taper:$ORIGIN",
            "-Wl,-soname,lib%s.so" % ctx.label.name,
            "-Wl,--version-script=" + ctx.file._version_script.path,
        ],
        **link_arguments
    ).library_to_link

    linker_input = cc_common.create_linker_input(owner = ctx.label, libraries = depset([shared]))
    return [
        DefaultInfo(files = depset([
            shared.resolved_symlink_dynamic_library,
            archived.library_to_link.pic_static_library,
        ])),
        CcInfo(
            compilation_context = layers.compilation_context,
            linking_context = cc_common.create_linking_context(
                linker_inputs = depset([linker_input]),
            ),
        ),
    ]

taper_distribution = rule(
    doc = "A shared and a static library of all of `deps`. Dependents link the shared one.",
    implementation = _taper_distribution_impl,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "without": attr.label_list(doc = "Libraries among the deps' own to leave out."),
        "_version_script": attr.label(allow_single_file = True, default = "//tools:libtaper.map"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
