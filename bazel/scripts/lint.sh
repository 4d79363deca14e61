# ./dev lint: Checks every language's format and runs its linter and type checker.

# shellcheck source=bazel/scripts/clients.sh
source "$ROOT/bazel/scripts/clients.sh"

need lint googleapis
cd "$ROOT" || exit

say "checking formats, protos, scripts and Python"
sources '*.cc' '*.h' ':!*/golden/*' | xargs -0 clang-format --dry-run --Werror
sources '*BUILD*' '*.bzl' WORKSPACE | xargs -0 buildifier -mode=check -lint=warn -warnings=-native-cc-binary,-native-cc-library,-native-cc-test,-native-cc-import,-native-cc-toolchain,-native-cc-toolchain-suite,-native-cc-proto,-native-cc-info,-native-cc-common
buf lint --path proto/erun
buf format --diff --exit-code --path proto/erun
sources '*.sh' dev .ci/run | xargs -0 shellcheck
ruff check --quiet
ruff format --check --quiet

say "checking the board, the plugins and the clients"
for folder in "${JAVASCRIPT_FOLDERS[@]}"; do
  (cd "$folder" && need web && biome check --error-on-warnings)
  [[ ! -f $folder/tsconfig.json ]] || (need web && CONDA_PREFIX=$TOOLS/web tsc --project "$folder")
done
lint_clients

say "running clang-tidy"
"$ROOT/dev" tidy
