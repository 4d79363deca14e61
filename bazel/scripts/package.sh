# ./dev package: Makes a relocatable tarball in dist, and prints its path.

name=erun-status-$(project_version)-linux-x86_64
build_programs
bazel build //proto:erun/status/v1/service.openapi.json >&2
need package

stage=$(mktemp -d "$ROOT/dist/stage.XXXXXX")
trap 'rm -rf "$stage"' EXIT
python "$ROOT/bazel/package/assemble.py" "$ROOT" "$stage/$name"
tar --create --gzip --file "$stage/$name.tar.gz" --directory "$stage" \
  --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX "$name"
mv "$stage/$name.tar.gz" "$ROOT/dist"
echo "$ROOT/dist/$name.tar.gz"
