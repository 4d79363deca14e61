# Generates and builds what is not C++. Sourced by the verbs that need it.

SERVED_PROTOS=("$ROOT"/proto/erun/status/v1/*.proto)
OUR_PROTOS=("${SERVED_PROTOS[@]}" "$ROOT/proto/erun/json/v1/options.proto")
PROTO_PATH=(-I "$ROOT/proto" -I "$TOOLS/googleapis/protos")

protoc() {
  need cxx googleapis
  "$TOOLS/cxx/bin/protoc" "${PROTO_PATH[@]}" --fatal_warnings "$@"
}

# Runs the pinned Go in its workspace.
go() (
  need go
  unset GOROOT
  cd "$ROOT" || exit
  GOTOOLCHAIN=local CGO_ENABLED=0 "$TOOLS/go/bin/go" "$@"
)

# Runs Go's and grpc-gateway's four stock plugins, into client/gen.
generate_go() {
  local out=$ROOT/client/gen plugins=$TOOLS/go-plugins
  GOBIN=$plugins go install tool
  rm -rf "$out"
  mkdir "$out"
  PATH=$plugins:$PATH protoc --{go,go-grpc,grpc-gateway}_out="paths=source_relative:$out" \
    --openapiv2_out="$out" "${OUR_PROTOS[@]}"
}

# Builds a Go program, from its folder to a file.
build_go() {
  local version
  version=$(project_version)
  go build -buildvcs=false -ldflags "-X main.version=$version" -o "$2" "./$1"
}

generate_python() {
  local out=$ROOT/client/examples/python/gen
  need python googleapis
  rm -rf "$out"
  mkdir "$out"
  python -m grpc_tools.protoc "${PROTO_PATH[@]}" --{python,pyi,grpc_python}_out="$out" "${OUR_PROTOS[@]}"
}

generate_typescript() (
  need node
  cd "$ROOT/client/examples/typescript" || exit
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund --loglevel=error >&2
  rm -rf gen
  mkdir gen
  protoc --plugin=node_modules/.bin/protoc-gen-es --es_out=import_extension=js:gen \
    "${OUR_PROTOS[@]}" google/api/{annotations,http}.proto
  node_modules/.bin/esbuild browser.ts --bundle --format=esm --outdir=gen --log-level=warning
)

need_swift() {
  command -v swift >/dev/null || die "this needs Swift 6 or later on PATH: see swift.org/install"
}

# Builds the two plugins from the package's own dependencies, and runs them.
generate_swift() {
  local out=$ROOT/client/swift/ErunStatus/Generated plugin plugins=()
  need_swift
  for plugin in protoc-gen-swift protoc-gen-grpc-swift-2; do
    swift build --package-path "$ROOT" --product "$plugin" >&2
    plugins+=(--plugin="$(swift build --package-path "$ROOT" --show-bin-path)/$plugin")
  done
  rm -f "$out"/*.swift
  protoc "${plugins[@]}" --swift_out="Visibility=Public,FileNaming=DropPath:$out" "${SERVED_PROTOS[@]}"
  protoc "${plugins[@]}" --grpc-swift-2_out="Visibility=Public,Server=false,FileNaming=DropPath:$out" \
    erun/status/v1/service.proto
  drift stamp-swift
}

# Runs a command of proto/drift.
drift() (
  need googleapis lint python
  cd "$ROOT" || exit
  python -m proto.drift "$@"
)

# Builds the servers that the benchmark compares with.
build_peers() {
  generate_go
  build_go tests/bench/peers "$ROOT/dist/test/peers"
}

# Builds what tests/interop runs, beside the three programs.
build_clients() {
  (need openapi ssh)
  generate_go
  build_go client/gateway "$ROOT/dist/bin/erun-status-gateway"
  build_go client/examples/go "$ROOT/dist/test/example-go"
  go build -buildvcs=false -o dist/test/ ./tests/interop/{random,relay} ./tests/bench/peers ./tests/protocols/connect
  GOWORK=off go -C tests/protocols/h2spec build -o "$ROOT/dist/test/" github.com/summerwind/h2spec/cmd/h2spec
  go test -c -vet=off -o dist/test/ ./client/gateway/contractjson
  generate_python
  generate_typescript
  bazel build //client/examples/cpp:status //tests/interop:encode >&2
  install "$ROOT/bazel-bin/client/examples/cpp/status" "$ROOT/dist/test/example-cpp"
  install "$ROOT/bazel-bin/tests/interop/encode" "$ROOT/dist/test/encode"
  "$ROOT/dev" package >/dev/null
}

lint_clients() {
  drift check
  generate_go
  local unformatted
  unformatted=$(cd "$ROOT" && sources '*.go' | xargs -0 "$TOOLS/go/bin/gofmt" -l)
  [[ -z $unformatted ]] || die "run ./dev format on: $unformatted"
  go vet work
  generate_typescript
  (need node && cd "$ROOT/client/examples/typescript" && node_modules/.bin/tsc)
  generate_python
  (cd "$ROOT" && mypy)
}
