"""Lays out an installation of Taper."""

def _include_path(header):
    """The path by which programs include `header`."""
    if header.short_path.startswith("include/"):
        return header.short_path.removeprefix("include/")
    return "taper/" + header.short_path

def _taper_installer_impl(ctx):
    # The script copies from its runfiles, where these links form the installed tree.
    tree = {"tree/lib/" + library.basename: library for library in ctx.files.libraries}
    for target, folder in ctx.attr.files.items():
        tree |= {"tree/%s/%s" % (folder, file.basename): file for file in target.files.to_list()}
    headers = [library[CcInfo].compilation_context.headers for library in ctx.attr.libraries]
    for header in depset(transitive = headers).to_list():
        # Bazel lists each header twice: as it is, and as a link under its include prefix.
        if "/_virtual_includes/" in header.path or header.owner.workspace_name:
            continue
        if header.owner.package != "aten/cpu" or header.basename == "backend.h":
            tree["tree/include/" + _include_path(header)] = header

    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.expand_template(
        template = ctx.file.script,
        output = script,
        substitutions = {"@ENVIRONMENT@": ctx.attr.environment, "@RELEASE@": ctx.attr.version},
        is_executable = True,
    )
    runfiles = ctx.runfiles(ctx.files.pkg_config, symlinks = tree)
    return [DefaultInfo(executable = script, runfiles = runfiles)]

taper_installer = rule(
    doc = "A program that installs libraries with their headers, less the kernels'.",
    implementation = _taper_installer_impl,
    attrs = {
        "environment": attr.string(doc = "The folder that holds the libraries' dependencies."),
        "files": attr.label_keyed_string_dict(allow_files = True, doc = "Others, each with its folder."),
        "libraries": attr.label_list(providers = [CcInfo], mandatory = True),
        "pkg_config": attr.label_list(allow_files = [".pc.in"], mandatory = True),
        "script": attr.label(allow_single_file = True, mandatory = True),
        "version": attr.string(mandatory = True),
    },
    executable = True,
)
