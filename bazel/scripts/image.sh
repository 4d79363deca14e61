# ./dev image: Makes one OCI archive for amd64 and arm64 in dist, and prints its path.

(($# == 0)) || die "usage: ./dev image"
amd64=$("$ROOT/dev" package)
arm64=$("$ROOT/dev" package --arch arm64)
(need glibc)
need package
cd "$ROOT" || exit
archive=$ROOT/dist/erun-status-$(project_version).oci.tar
python "$ROOT/bazel/package/image.py" "$archive" "$(project_version)" \
  "$(bazel/commit.sh | cut -d ' ' -f 2)" "$TOOLS/glibc" "amd64=$amd64" "arm64=$arm64"
echo "$archive"
