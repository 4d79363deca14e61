# ./dev format [FILES]: Formats the given source files, or all of them.

need lint
cd "$ROOT" || exit
if (($#)); then files=("$@"); else mapfile -d '' files < <(sources ':!*/golden/*'); fi

# Runs a formatter on those of the files whose names match a pattern.
format() {
  printf '%s\0' "${files[@]}" | { grep -zE "$1" || true; } | xargs -0r "${@:2}"
}

format '\.(cc|h)$' clang-format -i
format '(BUILD|\.bazel|\.bzl|WORKSPACE)$' buildifier
format '^proto/erun/.*\.proto$' -n1 buf format --write --path
format '\.py$' ruff format --quiet
format '\.go$' "$ROOT/dev" with go gofmt -w
if (($# == 0)); then
  for folder in "${JAVASCRIPT_FOLDERS[@]}"; do (cd "$folder" && need web && biome format --write); done
fi
