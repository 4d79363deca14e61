# ./dev run [SERVER FLAGS]: Builds and starts the server.

build_programs
exec "$ROOT/dist/bin/erun-statusd" "$@"
