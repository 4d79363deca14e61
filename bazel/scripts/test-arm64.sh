# ./dev test-arm64 [PYTEST ARGUMENTS]: Runs the conformance cases, the hook's tests and an uplink on the arm64 package, under qemu.

tarball=$("$ROOT/dev" package --arch arm64)
folder=$ROOT/dist/test/arm64
rm -rf "$folder"
mkdir -p "$folder"/{package,bin}
tar --extract --file "$tarball" --directory "$folder/package" --strip-components=1
# The C library is the cross-compiler's, which is the oldest that we promise.
for program in "$folder"/package/bin/*; do
  cat >"$folder/bin/${program##*/}" <<WRAPPER
#!/bin/sh
exec "$TOOLS/cross/bin/qemu-execve-aarch64" -L "$TOOLS/cross/aarch64-conda-linux-gnu/sysroot" "$program" "\$@"
WRAPPER
done
chmod +x "$folder"/bin/*

need postgres python
cd "$ROOT" || exit
(($#)) || set -- tests/conformance tests/agents/test_{hook,sequences}.py tests/uplink/test_uplink.py tests/deploy/check_arm64.py
TEST_BIN=$folder/bin pytest --numprocesses=2 -m 'not native' "$@"
