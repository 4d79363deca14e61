// Encodes the read model on stdin, with our encoder and with protobuf's own.
#include <benchmark/benchmark.h>

#include <iostream>
#include <string>

#include "erun/status/v1/environment.json.h"
#include "google/protobuf/json/json.h"

int main(int argc, char** argv) {
  erun::status::v1::EnvironmentReadModel model;
  if (!model.ParseFromIstream(&std::cin)) return 1;
  benchmark::RegisterBenchmark("ours", [&](benchmark::State& state) {
    for (auto _ : state) benchmark::DoNotOptimize(erun::json::Encode(model));
  });
  benchmark::RegisterBenchmark("protobuf", [&](benchmark::State& state) {
    for (auto _ : state) {
      std::string json;
      if (!google::protobuf::json::MessageToJsonString(model, &json).ok()) {
        std::abort();
      }
    }
  });
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
