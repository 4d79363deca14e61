# ./dev with TOOLS,... COMMAND: Runs a command with those sets of bazel/pins on PATH.

(($# >= 2)) || die "usage: ./dev with TOOLS,... COMMAND"
IFS=, read -ra names <<<"$1"
need "${names[@]}"
exec "${@:2}"
