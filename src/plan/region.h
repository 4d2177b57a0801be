#pragma once

#include <vector>

#include "plan/assembler.h"

namespace tvm::plan {

struct RegionArgument {
  Address address;
  /// Whether it is a whole block, which the region may overwrite and give away.
  bool owned = false;
  /// A state must be in its buffer even if the call fails, so it is never given to a nested region.
  bool is_state = false;
};

/// Writes the code of a region, which leaves each result in its destination as a block that nothing
/// else refers to. A destination may be an argument's buffer. The last stretch stays open.
void EmitRegion(Assembler& code, const graph::Region& region,
                const std::vector<RegionArgument>& arguments,
                const std::vector<BufferId>& destinations);

}  // namespace tvm::plan
