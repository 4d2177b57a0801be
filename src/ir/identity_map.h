#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ir/node.h"

// Containers keyed by identity. Their order depends on addresses, so nothing that reaches the
// output may iterate over one.

namespace tvm::ir {

template <typename Key, typename Value>
using IdentityMap = std::unordered_map<Key, Value, ByIdentity, ByIdentity>;

template <typename Key>
using IdentitySet = std::unordered_set<Key, ByIdentity, ByIdentity>;

}  // namespace tvm::ir
