#include "runtime/gpu/replay_cache.h"

#include <algorithm>
#include <utility>

namespace tvm::runtime {
namespace {

constexpr ptrdiff_t kHeaderWords = 4;

ptrdiff_t WordsOf(const LoadedCode& code, int64_t kernel) {
  return kHeaderWords + std::ssize(code.code().kernels[kernel].is_address);
}

std::vector<GpuLaunch> Unpack(const LoadedCode& code, const LaunchBatch& batch) {
  std::vector<GpuLaunch> launches;
  for (auto word = batch.begin(); word != batch.end(); word += WordsOf(code, *word)) {
    launches.push_back({code.kernel(*word),
                        {word[1], word[2], word[3]},
                        std::vector(word + kHeaderWords, word + WordsOf(code, *word))});
  }
  return launches;
}

}  // namespace

void LaunchEach(const LoadedCode& code, const LaunchBatch& batch) {
  code.context().gpu().Launch(Unpack(code, batch));
}

void ReplayCache::Launch(const LaunchBatch& batch) {
  const bool is_single = std::ssize(batch) == WordsOf(code_, batch.front());
  if (is_single) return LaunchEach(code_, batch);

  GpuContext& context = code_.context();
  if (const uint64_t epoch = context.pool().epoch(); std::exchange(epoch_, epoch) != epoch) {
    Shrink(0);
  }
  const auto entry = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const Entry& other) { return other.batch == batch; });
  if (entry == entries_.end()) {
    Shrink(kCapacity - 1);
    entries_.push_front({batch});
    return LaunchEach(code_, batch);
  }
  entries_.splice(entries_.begin(), entries_, entry);
  if (!entry->replay) {
    context.LimitRetired();
    entry->replay =
        std::make_shared<const std::function<void()>>(context.gpu().Record(Unpack(code_, batch)));
  }
  (*entry->replay)();
}

void ReplayCache::Shrink(size_t size) {
  for (; entries_.size() > size; entries_.pop_back()) {
    if (entries_.back().replay) code_.context().Retire(std::move(entries_.back().replay));
  }
}

}  // namespace tvm::runtime
