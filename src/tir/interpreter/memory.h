#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "tir/scalar.h"

namespace tvm::tir::interpreter {

/// One argument or allocation.
struct Region {
  std::byte* data;
  int64_t size;
  std::vector<bool> written;  ///< For each byte, unless all of them are initialized.
  size_t private_to;          ///< The number of concurrent loops that were open at its birth.
  std::vector<std::byte> owned{};
};

/// A buffer while it is in scope.
struct Array {
  const BufferNode* buffer = nullptr;
  std::vector<int64_t> shape{};
  int64_t count = 0;
  std::byte* data = nullptr;
  Region* region = nullptr;  ///< Null for a view of an address that belongs to nothing.
};

/// What an access is to a concurrent loop around it.
enum class Role {
  kExclusive,    ///< No other iteration may write the element, or touch it if this one does.
  kCombining,    ///< Part of a reduction, which other iterations may take part in too.
  kCooperative,  ///< Work that all iterations share, so that it belongs to none.
};

/// The interpreter's storage, which traps every access that a real machine would get wrong.
class Memory {
 public:
  Array Borrow(const Buffer& buffer, std::vector<int64_t> shape, void* data, bool initialized);
  /// Lasts until the matching `Free`.
  Array Allocate(const Buffer& buffer, std::vector<int64_t> shape);
  void Free() { regions_.pop_back(); }
  Array View(const Buffer& buffer, std::vector<int64_t> shape, int64_t address);

  /// `position` is row-major, and within the array's shape.
  Scalar Read(const Array& array, int64_t position);
  void Write(const Array& array, int64_t position, Scalar value);

  /// Between these two, iterations of the loop over `var` must not touch what another writes.
  void BeginConcurrent(const Var& var) { loops_.push_back({var}); }
  void EndConcurrent() { loops_.pop_back(); }
  void SetIteration(int64_t iteration) { loops_.back().iteration = iteration; }
  /// Changes the role of accesses in the open loop over `var`, and returns the old one.
  Role SetRole(const Var& var, Role role);

 private:
  struct Touch {
    int64_t iteration;  ///< The first to touch the element.
    int64_t other;      ///< Another that has read it, or the same.
    bool written = false;
    bool exclusive = false;  ///< Whether any access had that role.
  };

  struct ConcurrentLoop {
    Var var;
    int64_t iteration = 0;
    Role role = Role::kExclusive;
    std::unordered_map<const std::byte*, Touch> touches{};
  };

  /// The element's offset in its region.
  int64_t Access(const Array& array, int64_t position, bool writes);

  std::deque<Region> regions_;
  std::vector<ConcurrentLoop> loops_;
};

}  // namespace tvm::tir::interpreter
