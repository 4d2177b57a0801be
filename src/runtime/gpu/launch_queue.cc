#include "runtime/gpu/launch_queue.h"

#include <algorithm>
#include <span>

#include "runtime/device_api.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

/// The address of a failure record, and a tag.
constexpr size_t kFailureArguments = 2;

thread_local LaunchQueue* current_queue = nullptr;

}  // namespace

LaunchQueue::Scope::Scope(LaunchQueue& queue, const std::string& origin)
    : outer_(std::exchange(current_queue, &queue)) {
  queue.origin_ = &origin;
}

LaunchQueue::Scope::~Scope() { current_queue = outer_; }

LaunchQueue& LaunchQueue::Current() {
  if (current_queue == nullptr) throw InternalError("code for a GPU was called without one.");
  return *current_queue;
}

void LaunchQueue::Launch(int64_t kernel, const int64_t* values) {
  const std::vector<KernelInfo>& kernels = code_.code().kernels;
  if (kernel < 0 || kernel >= std::ssize(kernels)) {
    throw InternalError("the library has no kernel ", kernel, ".");
  }
  const KernelInfo& info = kernels[kernel];
  const std::span<const int64_t, 3> blocks(values, 3);
  if (*std::min_element(blocks.begin(), blocks.end()) <= 0) return;
  const auto& allowed = code_.context().gpu().info().limits.blocks;
  if (!std::equal(blocks.begin(), blocks.end(), allowed.begin(), std::less_equal())) {
    throw DeviceError("the kernel ", info.symbol, " needs ", ListText(blocks), " blocks, and ",
                      DeviceName(code_.context().device()), " allows ", ListText(allowed), ".");
  }

  const bool can_fail = !info.failures.empty();
  if (can_fail && !may_have_failed_) {
    if (!record_) record_ = code_.context().pool().Allocate(kFailureRecordBytes);
    code_.context().failures().Clear(AsGpuAddress(record_.get()));
    may_have_failed_ = true;
  }
  const size_t given = blocks.size() + info.is_address.size() - (can_fail ? kFailureArguments : 0);
  batch_.push_back(kernel);
  batch_.insert(batch_.end(), values, values + given);
  if (can_fail) AppendFailureArguments(kernel);
}

void LaunchQueue::AppendFailureArguments(int64_t kernel) {
  const auto [tag, is_new] = tags_.try_emplace({origin_, kernel}, std::ssize(sites_));
  if (is_new) {
    sites_.push_back(std::make_shared<const FailureSite>(
        FailureSite{*origin_, code_.code().kernels[kernel].failures}));
  }
  batch_.push_back(static_cast<int64_t>(AsGpuAddress(record_.get())));
  batch_.push_back(tag->second);
}

void* LaunchQueue::AllocateWorkspace(int64_t bytes) {
  Workspace* best = nullptr;
  for (Workspace& workspace : workspaces_) {
    if (workspace.in_use || workspace.bytes < bytes) continue;
    if (best == nullptr || workspace.bytes < best->bytes) best = &workspace;
  }
  if (best == nullptr) {
    best =
        &workspaces_.emplace_back(Workspace{code_.context().pool().Allocate(bytes), bytes, true});
  }
  best->in_use = true;
  return best->memory.get();
}

void LaunchQueue::FreeWorkspace(void* memory) {
  for (Workspace& workspace : workspaces_) {
    if (workspace.memory.get() == memory) workspace.in_use = false;
  }
}

void LaunchQueue::Flush() {
  if (!batch_.empty()) replays_.Launch(batch_);
  batch_.clear();
  std::erase_if(workspaces_, [](const Workspace& workspace) { return !workspace.in_use; });
}

const Doubts& LaunchQueue::Commit() {
  Flush();
  if (std::exchange(may_have_failed_, false)) {
    DependOn({code_.context().failures().Add(AsGpuAddress(record_.get()), sites_)});
  }
  return doubts_;
}

void LaunchQueue::Reset() {
  batch_.clear();
  workspaces_.clear();
  may_have_failed_ = false;
  doubts_.clear();
}

}  // namespace tvm::runtime
