#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "runtime/vulkan/commands.h"

namespace tvm::runtime::vulkan {

/// Numbers the batches from 1. A timeline semaphore holds that of the last to finish.
using Ticket = uint64_t;

/// Gathers commands into batches, since a submission costs as much as many commands. Its user holds
/// a lock for all but `Wait`.
class Queue {
 public:
  explicit Queue(const Device& device);

  /// Where the next commands go.
  Commands& OpenBatch();
  /// The ticket of the commands that are given now.
  Ticket open_ticket() const { return submitted_ + 1; }
  /// Keeps an object until all the commands so far have finished.
  void Keep(std::shared_ptr<const void> object);

  /// Notes that `steps` kernels or copies were added. Submits them if the device is idle, or if
  /// enough have gathered.
  void Added(size_t steps);
  /// Submits the open batch, if any. Returns the ticket of the last batch.
  Ticket Flush();
  /// Submits the open batch with `recorded` after it.
  void Replay(const std::shared_ptr<Commands>& recorded);

  /// The batch must have been submitted.
  void Wait(Ticket ticket) const;
  /// Releases what the finished batches hold. Returns the ticket of the last of those.
  Ticket Collect();

 private:
  static constexpr size_t kStepsPerBatch = 32;
  /// A host that is further ahead than this waits, so that the commands' memory has a bound.
  static constexpr size_t kMostBatches = 256;

  struct Batch {
    Commands commands;
    size_t steps = 0;
    std::vector<std::shared_ptr<const void>> kept{};
  };

  void Submit(VkCommandBuffer then);

  const Device& device_;
  VkQueue handle_ = nullptr;
  Owned<VkSemaphore> finished_;
  Ticket submitted_ = 0;
  std::optional<Batch> open_;
  std::deque<Batch> running_;  ///< The last has the ticket `submitted_`.
  std::vector<Commands> spare_;
};

}  // namespace tvm::runtime::vulkan
