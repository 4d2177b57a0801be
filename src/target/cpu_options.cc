#include "target/cpu_options.h"

#include <unistd.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "runtime/cpu_features.h"
#include "runtime/thread_pool.h"
#include "support/error.h"
#include "target/cpus.h"

namespace tvm::target {
namespace {

using FeatureSet = std::set<std::string>;

std::string_view ArchitectureOf(std::string_view triple) {
  return triple.substr(0, triple.find('-'));
}

void CheckTriple(const std::string& triple) {
  std::vector<std::string> known;
  for (std::string_view architecture : {kX86, kArm}) {
    for (const char* vendor : {"", "-unknown", "-pc"}) {
      if (triple == Text(architecture, vendor, "-linux-gnu")) return;
    }
    known.push_back(Text(architecture, "-linux-gnu"));
  }
  throw Unsupported("cannot compile for the triple \"", triple, "\". The triples are ", Join(known),
                    ".");
}

/// The entry of that name, which must be of `architecture` unless that is empty.
template <typename Entry>
const Entry& Find(const std::vector<Entry>& table, const char* what, const std::string& name,
                  std::string_view architecture) {
  std::vector<std::string> known;
  for (const Entry& entry : table) {
    if (!architecture.empty() && entry.architecture != architecture) continue;
    if (entry.name == name) return entry;
    known.push_back(entry.name);
  }
  throw InvalidInput("unknown ", architecture, architecture.empty() ? "" : " ", what, " \"", name,
                     "\". Choose from ", Join(known), ".");
}

const Cpu& Baseline(std::string_view architecture) {
  return *std::find_if(KnownCpus().begin(), KnownCpus().end(),
                       [&](const Cpu& cpu) { return cpu.architecture == architecture; });
}

void Enable(const std::string& name, std::string_view architecture, FeatureSet& features) {
  features.insert(name);
  for (const std::string& implied : Find(KnownFeatures(), "feature", name, architecture).implies) {
    Enable(implied, architecture, features);
  }
}

void Disable(const std::string& name, std::string_view architecture, FeatureSet& features) {
  features.erase(Find(KnownFeatures(), "feature", name, architecture).name);
  for (const Feature& feature : KnownFeatures()) {
    for (const std::string& implied : feature.implies) {
      if (!features.contains(implied)) features.erase(feature.name);
    }
  }
  if (!features.contains(Baseline(architecture).features.front())) {
    throw InvalidInput("the feature \"", name, "\" is part of ", architecture,
                       " and cannot be turned off");
  }
}

FeatureSet DescribeHost(Target& target) {
  const runtime::CpuRequirements& host = runtime::HostCpu();
  auto read = [](int name, auto& fact) {
    // The C library answers 0 where the machine does not tell.
    if (long value = sysconf(name); value > 0) fact = value;
  };
  read(_SC_LEVEL1_DCACHE_SIZE, target.facts.l1_bytes);
  read(_SC_LEVEL2_CACHE_SIZE, target.facts.l2_bytes);
  read(_SC_LEVEL1_DCACHE_LINESIZE, target.facts.cache_line_bytes);
  target.facts.cores = runtime::ThreadCount();
  return {host.features.begin(), host.features.end()};
}

FeatureSet DescribeCpu(const Cpu& cpu, Target& target) {
  target.cpu = cpu.name;
  target.facts.l1_bytes = cpu.l1_kilobytes << 10;
  target.facts.l2_bytes = cpu.l2_kilobytes << 10;
  FeatureSet features;
  for (const std::string& name : cpu.features) Enable(name, cpu.architecture, features);
  return features;
}

/// Sets the triple, the CPU and its caches, and returns its features. Either name may be empty.
FeatureSet ChooseCpu(const std::string& triple, const std::string& cpu, Target& target) {
  if (!triple.empty()) CheckTriple(triple);
  std::string_view architecture = ArchitectureOf(triple);
  if (cpu == "native" || (cpu.empty() && triple.empty())) {
    target.cpu = "native";
    target.triple = runtime::HostCpu().triple;
    CheckTriple(target.triple);
    if (!triple.empty() && architecture != ArchitectureOf(target.triple)) {
      throw InvalidInput("the CPU \"native\" is ", target.triple, ", not ", triple);
    }
    return DescribeHost(target);
  }
  if (cpu == "generic" && triple.empty()) architecture = ArchitectureOf(runtime::HostCpu().triple);
  const Cpu& chosen = cpu.empty() || cpu == "generic" ? Baseline(architecture)
                                                      : Find(KnownCpus(), "CPU", cpu, architecture);
  target.triple = Text(chosen.architecture, "-unknown-linux-gnu");
  return DescribeCpu(chosen, target);
}

void ApplyFeatures(const std::string& changes, FeatureSet features, Target& target) {
  std::string_view architecture = ArchitectureOf(target.triple);
  std::istringstream list(changes);
  for (std::string change; std::getline(list, change, ',');) {
    if (change.starts_with('+')) {
      Enable(change.substr(1), architecture, features);
    } else if (change.starts_with('-')) {
      Disable(change.substr(1), architecture, features);
    } else {
      throw InvalidInput("the feature \"", change, "\" in mattr needs a + or a - before it");
    }
  }
  for (const Feature& feature : KnownFeatures()) {
    // A virtual machine can hide a feature and show one that implies it.
    bool complete = std::all_of(feature.implies.begin(), feature.implies.end(),
                                [&](const std::string& implied) { return target.Has(implied); });
    if (complete && features.contains(feature.name)) target.features.push_back(feature.name);
  }
  target.facts.vector_bytes = target.Has("avx512f") ? 64 : target.Has("avx") ? 32 : 16;
  target.facts.vector_registers = target.Has("avx512f") || target.Has("neon") ? 32 : 16;
  target.facts.has_fused_multiply_add = target.Has("fma") || target.Has("neon");
  target.facts.multiplies_by_lane = target.Has("neon");
  // AVX-VNNI alone has no form for the widest vectors.
  if (target.Has(target.Has("avx512f") ? "avx512vnni" : "avxvnni"))
    target.facts.integer_dot = IntegerDot::kMixedBytes;
  if (target.Has("dotprod")) target.facts.integer_dot = IntegerDot::kBytes;
}

}  // namespace

void ReadCpuOptions(OptionReader& options, Target& target) {
  constexpr int kMostCores = 4096;
  const std::string cpu = options.Word("mcpu");
  const std::string changes = options.Word("mattr");
  ApplyFeatures(changes, ChooseCpu(options.Word("mtriple"), cpu, target), target);
  target.facts.cores =
      static_cast<int>(options.Number("num-cores", 1, kMostCores).value_or(target.facts.cores));
}

}  // namespace tvm::target
