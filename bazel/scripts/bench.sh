# ./dev bench [PARTS]: Measures speed and memory beside the peers; 'soak' is a ten-minute load.

# shellcheck source=bazel/scripts/clients.sh
source "$ROOT/bazel/scripts/clients.sh"

cd "$ROOT" || exit
build_programs
bazel build //tests/bench:empty_grpc //tests/bench:encode
build_peers
if ! command -v h2load >/dev/null; then
  [[ -x $TOOLS/h2load/usr/bin/h2load ]] || unpack_debian "$TOOLS/h2load" nghttp2-client >&2 ||
    die "could not get h2load through apt; install it and put it on PATH"
  PATH=$TOOLS/h2load/usr/bin:$PATH
  export H2LOAD_LIBRARIES=$TOOLS/h2load/usr/lib/x86_64-linux-gnu
fi
need bench postgres python
python -m tests.bench "$@"
