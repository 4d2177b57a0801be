#include "runtime/vulkan/queue.h"

#include <utility>

namespace tvm::runtime::vulkan {

Queue::Queue(const Device& device) : device_(device) {
  Vk().GetDeviceQueue(device.handle(), device.physical().queue_family, 0, &handle_);
  const VkSemaphoreTypeCreateInfo timeline{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                           .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo request{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timeline};
  finished_ = device.Create(Vk().CreateSemaphore, Vk().DestroySemaphore, request, "make a queue");
}

Commands& Queue::OpenBatch() {
  if (open_) return open_->commands;
  if (running_.size() >= kMostBatches) Wait(submitted_ + 1 - kMostBatches);
  Collect();
  if (spare_.empty()) spare_.emplace_back(device_);
  spare_.back().Begin(VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
  open_ = Batch{std::move(spare_.back())};
  spare_.pop_back();
  return open_->commands;
}

void Queue::Keep(std::shared_ptr<const void> object) {
  if (open_) {
    open_->kept.push_back(std::move(object));
  } else if (!running_.empty()) {
    running_.back().kept.push_back(std::move(object));
  }
}

void Queue::Added(size_t steps) {
  open_->steps += steps;
  if (open_->steps >= kStepsPerBatch || Collect() == submitted_) Flush();
}

Ticket Queue::Flush() {
  if (open_) Submit(nullptr);
  return submitted_;
}

void Queue::Replay(const std::shared_ptr<Commands>& recorded) {
  OpenBatch();
  Keep(recorded);
  Submit(recorded->handle());
}

void Queue::Submit(VkCommandBuffer then) {
  Batch batch = *std::exchange(open_, std::nullopt);
  batch.commands.End();
  const VkCommandBuffer commands[] = {batch.commands.handle(), then};
  const Ticket ticket = open_ticket();
  const VkSemaphore semaphore = finished_.get();
  const VkTimelineSemaphoreSubmitInfo signal{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &ticket};
  const VkSubmitInfo request{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .pNext = &signal,
                             .commandBufferCount = then == nullptr ? 1u : 2u,
                             .pCommandBuffers = commands,
                             .signalSemaphoreCount = 1,
                             .pSignalSemaphores = &semaphore};
  Check(Vk().QueueSubmit(handle_, 1, &request, nullptr), "start its work");
  running_.push_back(std::move(batch));
  submitted_ = ticket;
}

void Queue::Wait(Ticket ticket) const {
  const VkSemaphore semaphore = finished_.get();
  const VkSemaphoreWaitInfo request{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                    .semaphoreCount = 1,
                                    .pSemaphores = &semaphore,
                                    .pValues = &ticket};
  Check(Vk().WaitSemaphores(device_.handle(), &request, UINT64_MAX), "finish its work");
}

Ticket Queue::Collect() {
  Ticket finished = 0;
  Check(Vk().GetSemaphoreCounterValue(device_.handle(), finished_.get(), &finished),
        "finish its work");
  while (running_.size() > submitted_ - finished) {
    spare_.push_back(std::move(running_.front().commands));
    running_.pop_front();
  }
  return finished;
}

}  // namespace tvm::runtime::vulkan
