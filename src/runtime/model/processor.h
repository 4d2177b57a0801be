#pragma once

#include <tvm/runtime/packed_func.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/model/block_pool.h"
#include "runtime/model/model.h"

namespace tvm::runtime {

class Processor;

/// A kernel that is about to run.
struct Launch {
  const Routine& kernel;
  const std::string& origin;
  SlotFunction code;
  std::span<const int64_t> arguments;
  Processor& processor;
  uint32_t number;                 ///< Which of the host function's launches it is.
  std::span<const int64_t> slots;  ///< The host function's.

  /// Gives the kernel to its device. Throws, naming the origin, if it is known to fail.
  void Run() const;
  /// What its messages start with.
  const std::string& subject() const { return origin.empty() ? kernel.name : origin; }
};

/// The part of an executor that depends on its device. Addresses are the device's, and work takes
/// effect in the order in which it is given. One thread uses it at a time.
class Processor {
 public:
  virtual ~Processor() = default;

  virtual Device device() const = 0;
  /// Where the constants are: the first, and then those from each of the program's cuts on.
  virtual std::vector<std::byte*> Constants() = 0;
  virtual Block Allocate(int64_t bytes) = 0;

  /// Takes an input of a call: the tensor itself or a copy, as kernels can use it.
  virtual NDArray Admit(const NDArray& input) = 0;

  /// May hold the kernel back, until `Flush`.
  virtual void Start(const Launch& launch) = 0;
  /// It must come between a `Start` and any other work, or the release of any block.
  virtual void Flush() = 0;

  virtual void Copy(std::byte* to, const std::byte* from, int64_t bytes) = 0;
  virtual void CopyFromHost(std::byte* to, const void* from, int64_t bytes) = 0;
  /// Throws if the call has failed so far.
  virtual void CopyToHost(void* to, const std::byte* from, int64_t bytes) = 0;

  /// Follows the last work of a call that has not thrown.
  virtual void Deliver(const Array& outputs) = 0;
  /// Ends every call.
  virtual void Reset() = 0;
};

// The model must outlive each.
std::unique_ptr<Processor> CpuProcessor(const Model& model);
std::unique_ptr<Processor> GpuProcessor(const Model& model, Device device);

}  // namespace tvm::runtime
