#pragma once

#include <functional>
#include <map>
#include <optional>

#include "schedule/random_programs.h"

namespace tvm::schedule {

/// Where a step applies: a block with its loops, one of those, and a loop of any block.
struct Site {
  BlockRef block;
  std::vector<LoopRef> loops;
  size_t index;
  LoopRef other;

  const LoopRef& loop() const { return loops[index]; }
};

std::optional<Site> RandomSite(const tir::PrimFunc& func, Dice& dice);

/// Thrown where a primitive was never reached, so that it counts as neither accepted nor refused.
struct NotApplicable {};

/// Takes a step with random arguments. One that is seldom legal first prepares its site.
using Primitive = std::function<void(tir::PrimFunc&, const Site&, Dice&)>;

const std::map<std::string, Primitive>& Primitives();

}  // namespace tvm::schedule
