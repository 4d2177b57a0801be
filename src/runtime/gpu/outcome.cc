#include "runtime/gpu/outcome.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tvm::runtime {

void AddDoubts(Doubts& doubts, const Doubts& more) {
  Doubts all;
  std::set_union(doubts.begin(), doubts.end(), more.begin(), more.end(), std::back_inserter(all),
                 [](const auto& a, const auto& b) { return a->serial < b->serial; });
  doubts.clear();
  bool has_failure = false;
  for (std::shared_ptr<Outcome>& outcome : all) {
    const Outcome::State state = outcome->state;
    if (state == Outcome::kSucceeded) continue;
    if (state != Outcome::kPending && std::exchange(has_failure, true)) continue;
    doubts.push_back(std::move(outcome));
  }
}

}  // namespace tvm::runtime
