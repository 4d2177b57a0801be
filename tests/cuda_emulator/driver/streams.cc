#include <chrono>

#include "cuda_emulator/driver/call.h"
#include "cuda_emulator/driver/queue.h"

using namespace cuda_emulator;
using Clock = std::chrono::steady_clock;

struct CUevent_st {
  CUctx_st* context;
  bool keeps_time;
  // Of its latest record.
  Milestone milestone{};
  std::shared_ptr<Clock::time_point> time{};
};

using Streams = Handles<CUstream_st>;
using Events = Handles<CUevent_st>;

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return Call([&] {
    *stream = Streams::Add(CurrentContext().NewStream(!(flags & CU_STREAM_NON_BLOCKING)));
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return Call([&] { Streams::Remove(stream); });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return Call([&] {
    CUstream_st& stream = FindStream(handle);
    stream.Now().Reach();
    stream.context->FinishSynchronizing();
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return Call([&] { FindStream(stream).Give([] {}, {Events::Find(event)->milestone}); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return Call([&] {
    *event = Events::Add(std::make_shared<CUevent_st>(
        CUevent_st{&CurrentContext(), !(flags & CU_EVENT_DISABLE_TIMING)}));
  });
}

CUresult cuEventDestroy(CUevent event) {
  return Call([&] { Events::Remove(event); });
}

CUresult cuEventRecord(CUevent event_handle, CUstream stream_handle) {
  return Call([&] {
    CUevent_st& event = *Events::Find(event_handle);
    CUstream_st& stream = FindStream(stream_handle);
    Require(event.context == stream.context, CUDA_ERROR_INVALID_HANDLE,
            "it is another context's event");
    event.time = std::make_shared<Clock::time_point>();
    stream.Give([time = event.time] { *time = Clock::now(); });
    event.milestone = stream.Now();
  });
}

CUresult cuEventSynchronize(CUevent handle) {
  return Call([&] {
    const CUevent_st& event = *Events::Find(handle);
    event.milestone.Reach();
    event.context->FinishSynchronizing();
  });
}

// The first version of this function, which every driver has.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return Call([&] {
    for (CUevent handle : {start, end}) {
      const CUevent_st& event = *Events::Find(handle);
      Require(event.keeps_time && event.time, CUDA_ERROR_INVALID_HANDLE, "the event has no time");
      Require(event.milestone.reached(), CUDA_ERROR_NOT_READY, "nothing has waited for the event");
    }
    *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  });
}
