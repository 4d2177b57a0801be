#pragma once

#include <cstddef>
#include <functional>

namespace tvm::codegen {

/// Runs `job(0)` to `job(count - 1)` on as many threads as there are cores. If jobs throw, so does
/// this, with the error of the first in order. An interrupt of the calling thread reaches the jobs'
/// own calls of CheckInterrupt.
void RunJobs(size_t count, const std::function<void(size_t)>& job);

}  // namespace tvm::codegen
