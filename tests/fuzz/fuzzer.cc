// Joins the target named by FUZZ_TARGET to libFuzzer.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "tests/fuzz/targets.h"

namespace {

const erun::status::fuzz::FuzzTarget* target;

// libFuzzer takes whatever is in this section for coverage.
[[gnu::section("__libfuzzer_extra_counters")]] uint8_t edges[1 << 16];

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

// GCC has no counters of Clang's kind, only this call in each basic block.
[[gnu::no_sanitize("address", "undefined")]] void
__wrap___sanitizer_cov_trace_pc() {
  static thread_local uint16_t previous;
  const uintptr_t address =
      reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  const auto block = static_cast<uint16_t>(address * 0x9e3779b97f4a7c15 >> 48);
  ++edges[block ^ previous];
  previous = block >> 1;
}

// GCC calls these too, and libFuzzer has no use for them.
void __sanitizer_cov_trace_cmpf(float, float) {}
void __sanitizer_cov_trace_cmpd(double, double) {}

int LLVMFuzzerInitialize(int*, char***) {
  using erun::status::fuzz::FuzzTarget;
  using erun::status::fuzz::kTargets;
  const char* name = std::getenv("FUZZ_TARGET");
  target = std::ranges::find(kTargets, name ? name : "", &FuzzTarget::name);
  if (target == std::end(kTargets)) {
    std::fputs("FUZZ_TARGET must name a folder of tests/fuzz/corpus\n", stderr);
    std::exit(2);
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  target->run({data, size});
  return 0;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
