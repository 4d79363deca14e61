workspace(name = "erun_status")

load("//bazel:conda.bzl", "conda_prefix")

local_repository(
    name = "rules_cc",
    path = "bazel/stubs/rules_cc",
)

conda_prefix(name = "conda")

register_toolchains("@conda//:toolchain")
