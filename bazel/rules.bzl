"""Shorthand for the project's C++ layout: foo.h, foo.cc and foo_test.cc."""

# These know nothing of the service's protos: the hook or the plugin links them.
_BELOW_PROTOS = [
    "client/hook",
    "proto/plugin",
    "proto/runtime",
    "server/agents",
    "server/agents/tools",
    "server/base",
    "server/home",
    "server/platform",
]

def _precompiled(header):
    # Bazel learns what a file includes from GCC, which without this flag leaves
    # out what was precompiled. A changed proto would then leave stale objects.
    return ["-fpch-deps", "-include", header]

def cc_sources(name, copts = [], deps = [], **kwargs):
    """A cc_library that uses the precompiled header, where its package may.

    Args:
      name: as for cc_library.
      copts: as for cc_library.
      deps: as for cc_library.
      **kwargs: as for cc_library.
    """
    if native.package_name() not in _BELOW_PROTOS:
        copts = copts + _precompiled("bazel/common.h")
        deps = deps + ["//bazel:common"]
    native.cc_library(name = name, copts = copts, deps = deps, **kwargs)

def cc_module(name, **kwargs):
    """A library made of NAME.h and, where it exists, NAME.cc."""
    cc_sources(
        name = name,
        hdrs = [name + ".h"],
        srcs = native.glob([name + ".cc"], allow_empty = True),
        **kwargs
    )

def cc_unit_test(name, deps, **kwargs):
    """A googletest program made of NAME.cc."""
    native.cc_test(
        name = name,
        size = "small",
        srcs = [name + ".cc"],
        # Test code is not worth the optimiser's time.
        copts = ["-O0"] + _precompiled("bazel/testing.h"),
        deps = deps + ["//bazel:testing", "@conda//:gtest_main"],
        **kwargs
    )
