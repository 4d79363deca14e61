"""Stands in for rules_java, which Bazel would download: nothing here is Java."""

JDK_BUILD_TEMPLATE = ""
