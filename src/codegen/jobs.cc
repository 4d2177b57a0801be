#include "codegen/jobs.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <vector>

#include "runtime/thread_pool.h"
#include "support/interrupt.h"

namespace tvm::codegen {

void RunJobs(size_t count, const std::function<void(size_t)>& job) {
  std::atomic<size_t> next = 0;
  std::atomic<bool> interrupted = false;
  std::vector<std::exception_ptr> errors(count);
  auto work = [&] {
    InterruptScope scope([&] { return interrupted.load(); });
    for (size_t index = next++; index < count; index = next++) {
      try {
        job(index);
      } catch (...) {
        errors[index] = std::current_exception();
        next = count;
      }
    }
  };

  // These threads are not the runtime's pool, which must stay free to run models.
  std::vector<std::future<void>> workers(std::min<size_t>(count, runtime::ThreadCount()));
  try {
    for (auto& worker : workers) worker = std::async(std::launch::async, work);
    for (auto& worker : workers) {
      do {
        CheckInterrupt();
      } while (worker.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready);
    }
  } catch (...) {
    next = count;
    interrupted = true;
    throw;
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace tvm::codegen
