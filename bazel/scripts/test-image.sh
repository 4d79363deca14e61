# ./dev test-image [PYTEST FLAGS]: Runs the image, the helm chart and the recipe for a pod.

"$ROOT/dev" image
build_programs
need skopeo cluster postgres python
cd "$ROOT" || exit
pytest tests/deploy/check_{image,cluster}.py "$@"
