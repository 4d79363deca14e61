"""Stands in for rules_java, which Bazel would download: nothing here is Java."""

def local_java_repository(**_kwargs):
    pass
