#include "target/options.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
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
}

int ParseCores(const std::string& text) {
  constexpr int kMostCores = 4096;
  int cores = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, cores).ptr != end || cores < 1 || cores > kMostCores) {
    throw InvalidInput("num-cores must be from 1 to ", kMostCores, ", but is \"", text, "\"");
  }
  return cores;
}

bool ParseSwitch(const std::string& name, const std::string& text) {
  if (text == "1" || text == "true") return true;
  if (text == "0" || text == "false") return false;
  throw InvalidInput(name, " must be true or false, but is \"", text, "\"");
}

}  // namespace

Description ParseDescription(const std::string& text) {
  Description description;
  std::istringstream words(text);
  words >> description.kind;
  for (std::string word; words >> word;) {
    size_t start = word.find_first_not_of('-');
    size_t equals = word.find('=');
    if (start != 1 && start != 2) {
      throw InvalidInput("\"", word, "\" in the target \"", text,
                         "\" is not of the form -name=value");
    }
    std::string name = word.substr(start, equals - start);
    std::string value = equals == std::string::npos ? "1" : word.substr(equals + 1);
    if (!description.options.emplace(name, value).second) {
      throw InvalidInput("the target \"", text, "\" gives ", name, " twice");
    }
  }
  return description;
}

Target MakeTarget(const Description& description) {
  if (description.kind != "llvm" && description.kind != "c") {
    throw Unsupported("unknown target kind \"", description.kind, "\". Choose from llvm, c.");
  }
  Target target{.kind = description.kind};
  std::map<std::string, std::string> options = description.options;
  auto take = [&](const std::string& name) {
    auto option = options.extract(name);
    if (option && option.mapped().empty())
      throw InvalidInput("the target option ", name, " is empty");
    return option ? option.mapped() : "";
  };
  std::string triple = take("mtriple");
  FeatureSet features = ChooseCpu(triple, take("mcpu"), target);
  ApplyFeatures(take("mattr"), features, target);
  if (std::string cores = take("num-cores"); !cores.empty()) target.facts.cores = ParseCores(cores);
  if (std::string strict = take("strict_math"); !strict.empty()) {
    target.strict_math = ParseSwitch("strict_math", strict);
  }
  if (!options.empty()) {
    throw InvalidInput("unknown target option \"", options.begin()->first,
                       "\". Choose from mcpu, mattr, mtriple, num-cores, strict_math.");
  }
  return target;
}

}  // namespace tvm::target
