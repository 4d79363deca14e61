# ./dev bazel ARGUMENTS: Runs Bazel itself.

bazel "$@"
