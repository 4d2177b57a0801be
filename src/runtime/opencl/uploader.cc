#include "runtime/opencl/uploader.h"

#include <algorithm>

namespace tvm::runtime::opencl {

void Uploader::Write(cl_mem to, int64_t offset, const char* from, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  for (int64_t done = 0; done < bytes; done += kPieceBytes) {
    const int64_t size = std::min(kPieceBytes, bytes - done);
    for (DropFinished(); held_bytes_ + size > kMostBytes; DropFinished()) {
      cl_event oldest = pieces_.front().written.get();
      Check(Cl().WaitForEvents(1, &oldest), "copy to the device");
    }
    std::vector<char> copy(from + done, from + done + size);
    cl_event written = nullptr;
    Check(Cl().EnqueueWriteBuffer(queue_, to, CL_FALSE, offset + done, size, copy.data(), 0,
                                  nullptr, &written),
          "copy to the device");
    pieces_.push_back({std::move(copy), Own(written, Cl().ReleaseEvent)});
    held_bytes_ += size;
    Check(Cl().Flush(queue_), "copy to the device");
  }
}

void Uploader::Collect() {
  const std::lock_guard lock(mutex_);
  DropFinished();
}

void Uploader::DropFinished() {
  while (!pieces_.empty()) {
    cl_int state = CL_QUEUED;
    Check(Cl().GetEventInfo(pieces_.front().written.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                            sizeof state, &state, nullptr),
          "copy to the device");
    if (state > CL_COMPLETE) return;
    held_bytes_ -= std::ssize(pieces_.front().bytes);
    pieces_.pop_front();
    // A negative state is the error that ended the write.
    Check(state, "copy to the device");
  }
}

}  // namespace tvm::runtime::opencl
