# ./dev test-sanitizers [KIND]: Runs the tests under asan (with UBSan), tsan or both; further arguments go to pytest.

# shellcheck source=bazel/scripts/clients.sh
source "$ROOT/bazel/scripts/clients.sh"
# shellcheck source=bazel/scripts/notify.sh
source "$ROOT/bazel/scripts/notify.sh"

cd "$ROOT" || exit
kinds=(asan tsan)
if (($#)); then
  [[ $1 =~ ^(asan|tsan)$ ]] || die "usage: ./dev test-sanitizers [asan|tsan [PYTEST ARGUMENTS]]"
  kinds=("$1")
  shift
fi
suites=(tests/{auth,conformance,edge,hosted,notify,server,uplink} tests/agents/test_{reaper,store}.py
  tests/protocols/test_{http2,same_service}.py)
if (($#)); then suites=("$@"); fi

build_programs
bazel build //server/store/postgres:postgres_store_test
build_clients
need_notify
need aws cluster node postgres python

for kind in "${kinds[@]}"; do
  if [[ $kind == asan ]] && (($# == 0)); then
    say "running the unit tests under ASan and UBSan"
    bazel test --config=asan --symlink_prefix=/ --build_tests_only //...
  fi
  bazel build "--config=$kind" --symlink_prefix=/ //server:erun-statusd
  folder=$ROOT/dist/test/$kind
  rm -rf "$folder"
  mkdir -p "$folder/reports"
  install "$(bazel info "--config=$kind" bazel-bin)/server/erun-statusd" "$folder/program"
  # The tests give a server its whole environment, so the options go in a wrapper.
  log="log_path='$folder/reports/report'"
  cat >"$folder/erun-statusd" <<EOF
#!/bin/sh
export ASAN_OPTIONS="$log allow_user_poisoning=0 verify_asan_link_order=0"
export UBSAN_OPTIONS="$log print_stacktrace=1"
export TSAN_OPTIONS="$log exitcode=0 suppressions='$ROOT/tests/sanitizers/tsan-suppressions.txt'"
exec "$folder/program" "\$@"
EOF
  chmod +x "$folder/erun-statusd"

  say "running the end-to-end tests against the server under $kind"
  TEST_SERVER=$folder/erun-statusd pytest --numprocesses=3 --dist=loadfile -m 'not unsanitized' "${suites[@]}"
  ! grep -rh '^SUMMARY' "$folder/reports" || die "$kind found faults: see $folder/reports"
done
