#include "runtime/os/fork.h"

#include <pthread.h>

namespace tvm::runtime {

uint32_t ForkGeneration() {
  static uint32_t generation = 1;
  [[maybe_unused]] static const int hooked = pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation;
}

}  // namespace tvm::runtime
