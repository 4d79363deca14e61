# ./dev fuzz [SECONDS] [TARGETS]: Fuzzes each target, or those named, for 60 s or SECONDS.

seeds=$ROOT/tests/fuzz/corpus
work=$TOOLS/fuzz
seconds=60
if [[ ${1:-} =~ ^[0-9]+$ ]]; then
  seconds=$((10#$1))
  shift
fi
((seconds > 0)) || die "SECONDS must be above 0"
mapfile -t known < <(ls "$seeds")
(($#)) || set -- "${known[@]}"
for target; do
  [[ " ${known[*]} " == *" $target "* ]] || die "there is no fuzz target '$target'; there are: ${known[*]}"
done

need libfuzzer
engine=$(find "$TOOLS/libfuzzer" -name libclang_rt.fuzzer-x86_64.a)
# In an output base of its own, so the next ordinary build starts where it was.
# The product's hand-written code reports coverage, but for what protoc's plugin links.
bazel --output_base="$work/bazel" --max_idle_secs=60 build //tests/fuzz:fuzzer --keep_going \
  --config=asan --experimental_convenience_symlinks=ignore --linkopt="-L${engine%/*}" \
  --per_file_copt='^(server|client|proto/runtime)/,-\.pb\.cc$,-json_writer@-O1,-Wno-error,-fsanitize-coverage=trace-pc,-fsanitize-coverage=trace-cmp' >&2
fuzzer=$(find "$work"/bazel/execroot/*/bazel-out/*/bin/tests/fuzz -maxdepth 1 -name fuzzer)

failed=()
for target; do
  # What a run learns is kept for the next, outside the committed corpus.
  mkdir -p "$work/$target"
  log=$work/$target.log
  say "fuzzing $target for $seconds s; the log is $log"
  if FUZZ_TARGET=$target ASAN_OPTIONS=allow_user_poisoning=0 UBSAN_OPTIONS=print_stacktrace=1 \
    "$fuzzer" -max_total_time="$seconds" -max_len=4096 -timeout=30 \
    -artifact_prefix="$work/$target-" "$work/$target" "$seeds/$target" 2>"$log"; then
    echo "$target: $(grep '^Done ' "$log")"
  else
    grep -v '^#' "$log" | tail -n 60 >&2
    failed+=("$target")
  fi
done
((${#failed[@]} == 0)) || die "failed: ${failed[*]}. Fix it, and copy the input into tests/fuzz/corpus"
