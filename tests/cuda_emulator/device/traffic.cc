#include "cuda_emulator/device/traffic.h"

#include <algorithm>
#include <span>

#include "cuda_emulator/settings.h"

namespace cuda_emulator {
namespace {

using Access = WarpTraffic::Access;

constexpr int kSectorBytes = 32;
constexpr int kBanks = 32;
constexpr int kWordBytes = 4;

/// Visits once each aligned piece of `unit` bytes that is touched. The accesses are in order.
void ForEachPiece(std::span<const Access> accesses, int unit, const auto& visit) {
  uintptr_t next = 0;
  for (const auto& [address, bytes] : accesses) {
    if (bytes == 0) continue;
    for (next = std::max(next, address / unit); next * unit < address + bytes; ++next) visit(next);
  }
}

void Sort(std::span<Access> accesses) {
  std::sort(accesses.begin(), accesses.end(),
            [](const Access& a, const Access& b) { return a.address < b.address; });
}

void CountGlobal(std::span<Access> request, int64_t& total_bytes) {
  Sort(request);
  int bytes = 0, sectors = 0;
  ForEachPiece(request, 1, [&](uintptr_t) { ++bytes; });
  ForEachPiece(request, kSectorBytes, [&](uintptr_t) { ++sectors; });
  total_bytes += bytes;
  counters.global_sectors += sectors;
  counters.excess_sectors += sectors - (bytes + kSectorBytes - 1) / kSectorBytes;
}

void CountShared(std::span<Access> request) {
  int width = kWordBytes;
  for (const Access& access : request) width = std::max(width, access.bytes);
  const int lanes = kBanks * kWordBytes / width;
  for (int first = 0; first < kWarpLanes; first += lanes) {
    const std::span<Access> phase = request.subspan(first, lanes);
    Sort(phase);
    std::array<int, kBanks> words{};
    ForEachPiece(phase, kWordBytes, [&](uintptr_t word) { ++words[word % kBanks]; });
    const int wavefronts = *std::max_element(words.begin(), words.end());
    counters.shared_wavefronts += wavefronts;
    counters.bank_conflicts += std::max(wavefronts - 1, 0);
  }
}

}  // namespace

void WarpTraffic::Record(uint64_t site_id, Route route, int lane, uintptr_t address, int bytes) {
  Site& site = sites_[site_id * 4 + static_cast<int>(route)];
  site.route = route;
  const size_t visit = site.visits[lane]++;
  if (visit == site.requests.size()) site.requests.emplace_back();
  site.requests[visit][lane] = {address, bytes};
}

void WarpTraffic::Settle() {
  if (sites_.empty()) return;
  for (auto& [id, site] : sites_) {
    for (Request& request : site.requests) {
      if (site.route == Route::kShared) CountShared(request);
      if (site.route == Route::kGlobalRead) CountGlobal(request, counters.global_bytes_read);
      if (site.route == Route::kGlobalWrite) CountGlobal(request, counters.global_bytes_written);
    }
  }
  sites_.clear();
}

}  // namespace cuda_emulator
