#pragma once

#include <random>
#include <vector>

#include "schedule/programs.h"

namespace tvm::schedule {

class Dice {
 public:
  explicit Dice(int seed) : engine_(seed) {}
  int Below(size_t limit) { return static_cast<int>(engine_() % limit); }
  template <typename T>
  T OneOf(const std::vector<T>& items) {
    return items[Below(items.size())];
  }

 private:
  std::mt19937 engine_;
};

/// Stages of shape [m, n], each of which reads the one before it and any earlier one.
tir::PrimFunc RandomPipeline(Dice& dice, Sizes& sizes);

/// Blocks that update two buffers in place from their neighbours, where few steps are legal.
tir::PrimFunc RandomUpdates(Dice& dice);

}  // namespace tvm::schedule
