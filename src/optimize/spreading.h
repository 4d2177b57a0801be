#pragma once

#include <cstdint>

#include "ir/identity_map.h"
#include "optimize/formula.h"

namespace tvm::optimize {

/// Finds the values that a few plain instructions spread out from much smaller tensors, such as a
/// mask that compares two ranges. Computing one again for each reader costs less than storing it.
class Spreading {
 public:
  /// Takes the nodes of a region in order.
  void Add(const Formula& formula);

  bool Spreads(const graph::Value& value) const { return origins_.contains(value); }

 private:
  struct Origin {
    int64_t elements;  ///< About how many are stored at run time, of the tensors that it is from.
    int operations;
  };

  ir::IdentityMap<graph::Value, Origin> origins_;
};

}  // namespace tvm::optimize
