#include "cuda_emulator/settings.h"

#include <cctype>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "cuda_emulator/control.h"

namespace cuda_emulator {
namespace {

constexpr std::pair<std::string_view, int64_t Settings::*> kSettings[] = {
    {"devices", &Settings::devices},
    {"arch", &Settings::arch},
    {"memory_bytes", &Settings::memory_bytes},
    {"seed", &Settings::seed},
    {"eager_copies", &Settings::eager_copies},
    {"real_nvrtc", &Settings::real_nvrtc},
    {"count_traffic", &Settings::count_traffic},
};

constexpr std::pair<std::string_view, int64_t Counters::*> kCounters[] = {
    {"global_bytes_read", &Counters::global_bytes_read},
    {"global_bytes_written", &Counters::global_bytes_written},
    {"global_sectors", &Counters::global_sectors},
    {"excess_sectors", &Counters::excess_sectors},
    {"shared_wavefronts", &Counters::shared_wavefronts},
    {"bank_conflicts", &Counters::bank_conflicts},
    {"mma_multiply_adds", &Counters::mma_multiply_adds},
    {"scalar_multiply_adds", &Counters::scalar_multiply_adds},
    {"launches", &Counters::launches},
    {"graph_launches", &Counters::graph_launches},
    {"allocations", &Counters::allocations},
    {"frees", &Counters::frees},
    {"uploaded_bytes", &Counters::uploaded_bytes},
    {"synchronizations", &Counters::synchronizations},
};

Settings FromEnvironment() {
  Settings result;
  for (const auto& [name, member] : kSettings) {
    std::string variable = "CUDA_EMULATOR_";
    for (char letter : name) variable += static_cast<char>(std::toupper(letter));
    if (const char* value = std::getenv(variable.c_str())) result.*member = std::stoll(value);
  }
  return result;
}

int64_t* Find(auto& record, const auto& members, std::string_view wanted) {
  for (const auto& [name, member] : members) {
    if (name == wanted) return &(record.*member);
  }
  return nullptr;
}

}  // namespace

Settings settings = FromEnvironment();
Counters counters;

extern "C" bool cuda_emulator_set(const char* setting, int64_t value) {
  int64_t* found = Find(settings, kSettings, setting);
  if (found != nullptr) *found = value;
  return found != nullptr;
}

extern "C" int64_t cuda_emulator_get(const char* setting) {
  const int64_t* found = Find(settings, kSettings, setting);
  return found != nullptr ? *found : -1;
}

extern "C" int64_t cuda_emulator_count(const char* counter) {
  const int64_t* found = Find(counters, kCounters, counter);
  return found != nullptr ? *found : -1;
}

}  // namespace cuda_emulator
