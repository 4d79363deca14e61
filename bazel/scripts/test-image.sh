# ./dev test-image [PYTEST FLAGS]: Runs the image, the helm chart and the recipe for a pod.

"$ROOT/dev" image
need skopeo cluster postgres python
cd "$ROOT" || exit
pytest tests/deploy/check_image.py "$@"
# The chart's servers listen on every address, so they get a network of their own.
unshare --net --map-user=1000 --map-group=1000 --keep-caps pytest tests/deploy/check_cluster.py "$@"
