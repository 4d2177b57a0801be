#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/model/program.h"

// What a model's launches have to do, and where they keep it. Only the profiler reads this section,
// and older libraries lack it. docs/model-format.md describes the format.

namespace tvm::runtime {

inline constexpr std::string_view kWorkSection = "work";
inline constexpr uint32_t kWorkVersion = 1;

/// Where a launch's arithmetic is counted.
enum class Counted : uint8_t {
  kHere,
  kWithNext,  ///< It is one phase of a computation, and the last phase counts the whole.
  kNowhere,   ///< It runs a procedure, which has no definition to count.
};

struct LaunchWork {
  Counted counted;
  Slot operations;
  Slot bytes;
};

/// It lives from one launch through another, of one stretch. Launches are numbered as their
/// origins.
struct ScratchTensor {
  std::string name;
  BufferId buffer;
  Slot offset;
  Slot bytes;
  uint32_t first_launch;
  uint32_t last_launch;
};

struct FunctionWork {
  std::vector<LaunchWork> launches;
  std::vector<ScratchTensor> scratch;  ///< In the order of their first launches.
};

/// For record_coding.h. The section is the version, and a list with each host function's work.
struct WorkFields {
  template <typename Record, typename Visitor>
  static void Visit(Record& record, Visitor& visit) {
    using Type = std::remove_const_t<Record>;
    if constexpr (std::is_same_v<Type, LaunchWork>) {
      visit(record.counted, record.operations, record.bytes);
    } else if constexpr (std::is_same_v<Type, ScratchTensor>) {
      visit(record.name, record.buffer, record.offset, record.bytes, record.first_launch,
            record.last_launch);
    } else {
      visit(record.launches, record.scratch);
    }
  }
};

}  // namespace tvm::runtime
