#include "target/cpus.h"

namespace tvm::target {
namespace {

using Names = std::vector<std::string>;

Names With(Names features, const Names& more) {
  features.insert(features.end(), more.begin(), more.end());
  return features;
}

std::vector<Cpu> ListCpus() {
  const Names v2 = {"sse4.2"};
  const Names v3 = {"avx2", "fma", "f16c", "bmi", "bmi2", "lzcnt", "movbe"};
  const Names v4 = With(v3, {"avx512cd", "avx512bw", "avx512dq", "avx512vl"});
  const Names v4_vnni = With(v4, {"avx512vnni"});
  const Names v4_bf16 = With(v4_vnni, {"avx512bf16"});
  const Names armv8_2 = {"fullfp16", "dotprod"};
  const Names armv8_6 = With(armv8_2, {"i8mm", "bf16"});
  return {
      {kX86, "x86-64", {"sse2"}, 32, 256},
      {kX86, "x86-64-v2", v2, 32, 256},
      {kX86, "x86-64-v3", v3, 32, 256},
      {kX86, "x86-64-v4", v4, 32, 1024},
      {kX86, "nehalem", v2, 32, 256},
      {kX86, "sandybridge", {"avx"}, 32, 256},
      {kX86, "ivybridge", {"f16c"}, 32, 256},
      {kX86, "haswell", v3, 32, 256},
      {kX86, "core-avx2", v3, 32, 256},
      {kX86, "broadwell", v3, 32, 256},
      {kX86, "skylake", v3, 32, 256},
      {kX86, "alderlake", With(v3, {"avxvnni"}), 32, 512},
      {kX86, "skylake-avx512", v4, 32, 1024},
      {kX86, "cascadelake", v4_vnni, 32, 1024},
      {kX86, "icelake-client", v4_vnni, 48, 512},
      {kX86, "icelake-server", v4_vnni, 48, 1280},
      {kX86, "tigerlake", v4_vnni, 48, 1280},
      {kX86, "sapphirerapids", With(v4_bf16, {"avxvnni"}), 48, 2048},
      {kX86, "znver1", v3, 32, 512},
      {kX86, "znver2", v3, 32, 512},
      {kX86, "znver3", v3, 32, 512},
      {kX86, "znver4", v4_bf16, 32, 1024},
      {kX86, "znver5", With(v4_bf16, {"avxvnni"}), 48, 1024},
      {kArm, "generic", {"neon"}, 32, 256},
      {kArm, "cortex-a53", {"neon"}, 32, 128},
      {kArm, "cortex-a55", armv8_2, 32, 128},
      {kArm, "cortex-a72", {"neon"}, 32, 256},
      {kArm, "cortex-a76", armv8_2, 64, 256},
      {kArm, "cortex-a78", armv8_2, 32, 256},
      {kArm, "neoverse-n1", armv8_2, 64, 1024},
      {kArm, "neoverse-n2", armv8_6, 64, 512},
      {kArm, "neoverse-v1", armv8_6, 64, 1024},
      {kArm, "neoverse-v2", armv8_6, 64, 1024},
  };
}

}  // namespace

const std::vector<Feature>& KnownFeatures() {
  static const std::vector<Feature> features = {
      {kX86, "sse2", {}},
      {kX86, "sse3", {"sse2"}},
      {kX86, "ssse3", {"sse3"}},
      {kX86, "sse4.1", {"ssse3"}},
      {kX86, "popcnt", {}},
      {kX86, "sse4.2", {"sse4.1", "popcnt"}},
      {kX86, "avx", {"sse4.2"}},
      {kX86, "f16c", {"avx"}},
      {kX86, "fma", {"avx"}},
      {kX86, "avx2", {"avx"}},
      {kX86, "bmi", {}},
      {kX86, "bmi2", {}},
      {kX86, "lzcnt", {}},
      {kX86, "movbe", {}},
      {kX86, "avxvnni", {"avx2"}},
      {kX86, "avx512f", {"avx2", "fma", "f16c"}},
      {kX86, "avx512cd", {"avx512f"}},
      {kX86, "avx512bw", {"avx512f"}},
      {kX86, "avx512dq", {"avx512f"}},
      {kX86, "avx512vl", {"avx512f"}},
      {kX86, "avx512vnni", {"avx512f"}},
      {kX86, "avx512bf16", {"avx512bw"}},
      {kArm, "fp-armv8", {}},
      {kArm, "neon", {"fp-armv8"}},
      {kArm, "fullfp16", {"neon"}},
      {kArm, "dotprod", {"neon"}},
      {kArm, "i8mm", {"neon"}},
      {kArm, "bf16", {"neon"}},
  };
  return features;
}

const std::vector<Cpu>& KnownCpus() {
  static const std::vector<Cpu> cpus = ListCpus();
  return cpus;
}

}  // namespace tvm::target
