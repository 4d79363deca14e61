# ./dev gateway: Builds the stock grpc-gateway for our protos into dist/bin.

# shellcheck source=bazel/scripts/clients.sh
source "$ROOT/bazel/scripts/clients.sh"
generate_go
build_go client/gateway "$ROOT/dist/bin/erun-status-gateway"
