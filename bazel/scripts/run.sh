# ./dev run [--hosted] [FLAGS]: Builds and starts the server; --hosted, on a throw-away PostgreSQL with an edge.

build_programs
flags=()
for flag; do [[ $flag == --hosted ]] || flags+=("$flag"); done
((${#flags[@]} < $#)) || exec "$ROOT/dist/bin/erun-statusd" "$@"
set -- "${flags[@]}"
# shellcheck source=bazel/scripts/run-hosted.sh
source "$ROOT/bazel/scripts/run-hosted.sh"
