#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

#include "tests/fuzz/targets.h"

namespace erun::status::fuzz {
namespace {

TEST(CorpusTest, EveryInputKeepsItsTargetsProperties) {
  const std::filesystem::path corpus = "tests/fuzz/corpus";
  for (const auto& [name, run] : kTargets) {
    int inputs = 0;
    for (const auto& file :
         std::filesystem::directory_iterator(corpus / name)) {
      std::cerr << file.path() << '\n';  // A failed property aborts.
      std::ifstream stream(file.path(), std::ios::binary);
      const std::string input(std::istreambuf_iterator<char>(stream), {});
      run(input);
      run(input.substr(0, input.size() / 2));
      ++inputs;
    }
    EXPECT_GT(inputs, 0) << name;
  }
}

}  // namespace
}  // namespace erun::status::fuzz
