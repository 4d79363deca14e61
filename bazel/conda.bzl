"""Makes the compiler and libraries that ./dev installs a Bazel repository."""

def _conda_prefix(ctx):
    tools = ctx.path(ctx.attr._workspace).dirname.get_child(".tools")
    if not tools.get_child("cxx").exists:
        fail("The compiler is not installed yet: run ./dev build")
    prefix = tools.get_child("cxx").realpath

    for program in ["protoc", "grpc_cpp_plugin"]:
        ctx.symlink(prefix.get_child("bin", program), "bin/" + program)
    ctx.symlink(prefix.get_child("include", "google", "protobuf"), "protos/google/protobuf")
    for package in ["api", "rpc"]:
        ctx.symlink(tools.get_child("googleapis", "protos", "google", package), "protos/google/" + package)

    absl = [
        "-l" + file.basename.removeprefix("lib").removesuffix(".so")
        for file in prefix.get_child("lib").readdir()
        if file.basename.startswith("libabsl_") and file.basename.endswith(".so")
    ]
    ctx.template("BUILD.bazel", ctx.attr._template, executable = False, substitutions = {
        "\"%{absl}\"": repr(sorted(absl))[1:-1],
        # Bazel does not watch the prefix, so new pins must change a flag.
        "%{pins}": str(hash(ctx.read(ctx.attr._pins))),
        "%{prefix}": str(prefix),
    })

conda_prefix = repository_rule(
    implementation = _conda_prefix,
    local = True,
    attrs = {
        "_pins": attr.label(default = "//bazel:pins/cxx.txt"),
        "_template": attr.label(default = "//bazel:conda.BUILD"),
        "_workspace": attr.label(default = "//:WORKSPACE"),
    },
)
