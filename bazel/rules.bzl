"""Shorthand for the project's C++ layout: foo.h, foo.cc and foo_test.cc."""

def cc_module(name, **kwargs):
    """A library made of NAME.h and, where it exists, NAME.cc."""
    native.cc_library(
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
        copts = ["-O0"],
        deps = deps + ["@conda//:gtest_main"],
        **kwargs
    )
