"""Taper as a dependency of another Bazel workspace."""

def _taper_repository_impl(ctx):
    checkout = ctx.path(Label("//:WORKSPACE")).dirname
    ctx.watch_tree(checkout)
    ctx.getenv("CUDA_HOME")
    ctx.getenv("CUDNN_HOME")
    ctx.getenv("TAPER_CUDA")

    # Taper's sources need its own compiler, libraries and flags, so its own Bazel builds them. The
    # result suits any compiler, and the disk cache keeps the work for the next fetch.
    ctx.report_progress("Building Taper, which takes minutes the first time")
    build = ctx.execute(
        [
            checkout.get_child("tools/bazel"),
            "--batch",
            "--output_base=%s" % ctx.path("build"),
            "run",
            "--experimental_convenience_symlinks=ignore",
            "//:install",
            "--",
            ctx.path("."),
        ],
        timeout = 24 * 60 * 60,
        working_directory = str(checkout),
    )
    if build.return_code != 0:
        fail("Taper failed to build:\n" + build.stderr)
    ctx.delete("build")

    # Bazel runs a program with links to its libraries, and keeps only those of one folder together.
    for library in ctx.path("lib/taper").readdir():
        ctx.symlink(library, "lib/" + library.basename)
    ctx.symlink(Label("//packaging:taper.BUILD"), "BUILD.bazel")

taper_repository = repository_rule(
    doc = "Builds and installs the checkout that this file is in. Its targets are in taper.BUILD.",
    implementation = _taper_repository_impl,
)

def _library_impl(_):
    taper_repository(name = "taper")

library = module_extension(doc = "Defines @taper for a module.", implementation = _library_impl)
