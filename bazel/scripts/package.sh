# ./dev package [--arch arm64]: Makes a relocatable tarball in dist, and prints its path.

# shellcheck source=bazel/scripts/arm64.sh
source "$ROOT/bazel/scripts/arm64.sh"

case ${*/--arch=/--arch } in
  "" | "--arch amd64" | "--arch x86_64")
    machine=x86_64 libraries=cxx compiler=cxx config=()
    ;;
  "--arch arm64" | "--arch aarch64")
    machine=aarch64 libraries=arm64 compiler=cross config=(--config=arm64)
    need_arm64
    ;;
  *) die "usage: ./dev package [--arch amd64|arm64]" ;;
esac

name=erun-status-$(project_version)-linux-$machine
mkdir -p "$ROOT/dist"
stage=$(mktemp -d "$ROOT/dist/stage.XXXXXX")
trap 'rm -rf "$stage"' EXIT
build_programs "$stage/$name/bin" "${config[@]}"
bazel build "${config[@]}" //proto:erun/status/v1/service.openapi.json >&2
built=$(bazel info "${config[@]}" bazel-bin 2>/dev/null)
install -D --mode=644 "$built/proto/erun/status/v1/service.openapi.json" "$stage/$name/share/openapi.json"

need package
python "$ROOT/bazel/package/assemble.py" "$ROOT" "$TOOLS/$libraries" \
  "$TOOLS/$compiler/bin/$machine-conda-linux-gnu-strip" "$stage/$name"
tar --create --gzip --file "$stage/$name.tar.gz" --directory "$stage" \
  --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX "$name"
mv "$stage/$name.tar.gz" "$ROOT/dist"
echo "$ROOT/dist/$name.tar.gz"
