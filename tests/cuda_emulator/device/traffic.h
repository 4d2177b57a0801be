#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace cuda_emulator {

inline constexpr int kWarpLanes = 32;

enum class Route { kGlobalRead, kGlobalWrite, kShared };

/// Gathers the accesses of a warp's lanes, which run one after another, into the requests that the
/// hardware would see: the n-th access of every lane at one site. For each request it counts:
///
/// - The distinct global bytes, and the 32-byte sectors that hold them. Sectors beyond the fewest
///   that could hold that many bytes are excess.
/// - The wavefronts of shared memory. It serves 128 bytes in one phase: the whole warp if each lane
///   takes up to 4, half for 8, and a quarter for 16. A phase takes a wavefront for each distinct
///   word of its busiest bank, and all but the first are conflicts.
class WarpTraffic {
 public:
  /// A lane that takes part but touches nothing has 0 `bytes`.
  void Record(uint64_t site, Route route, int lane, uintptr_t address, int bytes);

  /// Adds to the counters and starts again. For wherever the lanes are together.
  void Settle();

  struct Access {
    uintptr_t address = 0;
    int bytes = 0;
  };
  using Request = std::array<Access, kWarpLanes>;

 private:
  struct Site {
    Route route{};
    std::array<size_t, kWarpLanes> visits{};
    std::vector<Request> requests;
  };

  std::unordered_map<uint64_t, Site> sites_;
};

}  // namespace cuda_emulator
