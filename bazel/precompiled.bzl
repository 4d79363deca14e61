"""Precompiles the headers that most files include, which halves a build."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _precompiled_header(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        unsupported_features = ctx.disabled_features,
    )
    used = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps]).compilation_context
    header = ctx.outputs.header
    ctx.actions.write(header, "".join(["#include <%s>\n" % name for name in ctx.attr.includes]))

    # GCC looks in HEADER.gch for a file that was made with the flags in use.
    made = []
    for variant, copts in ctx.attr.variants.items():
        made.append(ctx.actions.declare_file("%s.gch/%s" % (header.basename, variant)))
        variables = cc_common.create_compile_variables(
            feature_configuration = features,
            cc_toolchain = toolchain,
            source_file = header.path,
            output_file = made[-1].path,
            system_include_directories = used.system_includes,
            # With -MD it remembers what it includes, for -fpch-deps.
            user_compile_flags = ctx.fragments.cpp.copts + copts + ["-x", "c++-header", "-MD", "-MF", "/dev/null"],
        )
        action = {"action_name": "c++-compile", "feature_configuration": features}
        ctx.actions.run(
            executable = cc_common.get_tool_for_action(**action),
            arguments = cc_common.get_memory_inefficient_command_line(variables = variables, **action),
            inputs = depset([header], transitive = [used.headers]),
            outputs = [made[-1]],
            mnemonic = "Precompile",
            use_default_shell_env = True,
        )
    own = cc_common.create_compilation_context(headers = depset([header] + made))
    return [CcInfo(compilation_context = cc_common.merge_compilation_contexts(compilation_contexts = [own, used]))]

precompiled_header = rule(
    doc = "Makes a header of `includes`, for `-include`. It links nothing.",
    implementation = _precompiled_header,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "header": attr.output(),
        "includes": attr.string_list(),
        "variants": attr.string_list_dict(doc = "Each set of added flags that it must serve, by name."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
