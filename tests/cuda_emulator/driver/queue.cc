#include "cuda_emulator/driver/queue.h"

#include <utility>

#include "cuda_emulator/device/global_memory.h"
#include "cuda_emulator/driver/call.h"
#include "cuda_emulator/settings.h"

namespace cuda_emulator {

bool Milestone::reached() const { return stream == nullptr || stream->finished >= given; }

void Milestone::Reach() const {
  while (!reached()) {
    const CUstream_st::Work work = std::move(stream->queue.front());
    stream->queue.pop_front();
    for (const Milestone& earlier : work.after) earlier.Reach();
    global_memory.Open();
    try {
      work.run();
    } catch (const Failure& failure) {
      if (!stream->context->fault) stream->context->fault = failure;
    }
    ++stream->finished;
  }
}

CUstream_st& FindStream(CUstream handle) {
  CUctx_st& context = CurrentContext();
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return *context.default_stream;
  if (handle == CU_STREAM_PER_THREAD) {
    thread_local std::map<CUctx_st*, std::shared_ptr<CUstream_st>> own_streams;
    return *own_streams.try_emplace(&context, context.NewStream(true)).first->second;
  }
  CUstream_st& stream = *Handles<CUstream_st>::Find(handle);
  Require(stream.context == &context, CUDA_ERROR_INVALID_HANDLE, "it is another context's stream");
  return stream;
}

}  // namespace cuda_emulator

using namespace cuda_emulator;

void CUstream_st::Give(std::function<void()> run, std::vector<Milestone> after) {
  const std::shared_ptr<CUstream_st> self = shared_from_this();
  auto& busy = context->busy_streams;
  std::erase_if(busy, [&](const auto& other) { return other == self || other->queue.empty(); });
  for (const auto& other : busy) {
    const bool one_is_default = self == context->default_stream || other == context->default_stream;
    if (one_is_default && blocking && other->blocking) after.push_back(other->Now());
  }
  busy.push_back(self);
  queue.push_back({std::move(run), std::move(after)});
}

Milestone CUstream_st::Now() {
  return {shared_from_this(), finished + static_cast<int64_t>(queue.size())};
}

std::shared_ptr<CUstream_st> CUctx_st::NewStream(bool blocking) {
  auto stream = std::make_shared<CUstream_st>();
  stream->context = this;
  stream->blocking = blocking;
  return stream;
}

// The newest work goes first, which is the order that a careless caller expects least.
void CUctx_st::Drain() {
  for (; !busy_streams.empty(); busy_streams.pop_back()) busy_streams.back()->Now().Reach();
}

void CUctx_st::FinishSynchronizing() {
  ++counters.synchronizations;
  if (const std::optional<Failure> found = std::exchange(fault, {})) throw Failure{*found};
}
