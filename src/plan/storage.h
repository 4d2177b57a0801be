#pragma once

#include <vector>

#include "graph/graph.h"
#include "ir/identity_map.h"

// Which of a region's values share memory, how long that memory is needed, and who provides it.

namespace tvm::plan {

enum class StorageKind {
  kBorrowed,  ///< A parameter that may only be read.
  kConstant,
  kReceived,  ///< A block that the region owns: a state, a carried value, an If's or Loop's output.
  kScratch,   ///< Made and finished with inside one stretch.
  kBlock,     ///< Made here, and needed after its stretch.
};

struct Storage {
  StorageKind kind;
  graph::Value value;  ///< The first value in it, which fills it.
  /// The positions of the first and last nodes that need it. Parameters come before every node, and
  /// results are needed after the last.
  int first;
  int last;
  /// Whether it leaves the region as a result.
  bool is_result = false;
};

struct Place {
  size_t storage;
  tir::Expr offset;  ///< In bytes.
};

struct RegionStorage {
  std::vector<Storage> storages;  ///< Those of the parameters come first, in order.
  /// An in-place kernel's output has another storage than its input where that is still needed or
  /// may not be written. It must then start as a copy.
  ir::IdentityMap<graph::Value, Place> places;
  /// For each result, whether it leaves as a copy, because it has no block to itself.
  std::vector<bool> result_is_copied;

  /// Whether `input` of the node at `position` fills storage that nothing else needs from then on.
  bool CanHandOver(const graph::Value& input, const graph::Node& node, int position) const;
};

/// Whether the node ends a stretch: what runs after it depends on data.
bool EndsStretch(const graph::Node& node);
bool UpdatesInPlace(const graph::Node& node);
tir::Expr ByteSize(const graph::TensorType& type);

/// `owns_parameter` says which parameters the region may overwrite, and give away as results.
RegionStorage AssignStorage(const graph::Region& region, const std::vector<bool>& owns_parameter);

}  // namespace tvm::plan
