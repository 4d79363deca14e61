# ./dev generate [WHAT]: Writes from the protos: reference (default), swift, baseline, go, python or typescript.

# shellcheck source=bazel/scripts/clients.sh
source "$ROOT/bazel/scripts/clients.sh"

case ${1:-reference} in
  reference | baseline) drift "${1:-reference}" ;;
  go | python | swift | typescript) "generate_$1" ;;
  *) die "usage: ./dev generate [reference|swift|baseline|go|python|typescript]" ;;
esac
