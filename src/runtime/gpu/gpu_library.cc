#include "runtime/gpu/gpu_library.h"

#include <mutex>
#include <utility>

namespace tvm::runtime {
namespace {

/// A driver may copy what it is given first, so large constants go a piece at a time.
constexpr size_t kUploadBytes = 64 << 20;

std::shared_ptr<void> Upload(GpuContext& context, std::string_view bytes) {
  std::shared_ptr<void> block = context.pool().Allocate(std::ssize(bytes));
  for (size_t offset = 0; offset < bytes.size(); offset += kUploadBytes) {
    const std::string_view piece = bytes.substr(offset, kUploadBytes);
    context.gpu().Upload(AsGpuAddress(block.get()) + offset, piece.data(), std::ssize(piece));
    if (bytes.size() > kUploadBytes) context.gpu().Synchronize();
  }
  return block;
}

}  // namespace

const LoadedCode& GpuLibrary::CodeOn(Device device) {
  GpuContext& context = GpuContext::For(device);
  const std::lock_guard lock(mutex_);
  std::optional<LoadedCode>& code = residents_[device.device_id].code;
  if (!code) code.emplace(context, code_, subject_);
  return *code;
}

const std::vector<std::shared_ptr<void>>& GpuLibrary::ConstantsOn(Device device,
                                                                  std::string_view constants,
                                                                  std::span<const uint64_t> cuts) {
  GpuContext& context = GpuContext::For(device);
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<void>>& resident = residents_[device.device_id].constants;
  if (!resident.empty()) return resident;

  std::vector<std::shared_ptr<void>> blocks;
  uint64_t begin = 0;
  for (const uint64_t end : cuts) {
    blocks.push_back(Upload(context, constants.substr(begin, end - begin)));
    begin = end;
  }
  blocks.push_back(Upload(context, constants.substr(begin)));
  return resident = std::move(blocks);
}

}  // namespace tvm::runtime
