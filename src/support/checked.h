#pragma once

#include <cstdint>
#include <optional>

#include "support/error.h"

// Arithmetic on sizes and indices, which come from users and so may overflow.

namespace tvm {

/// The Try functions give nothing if the result does not fit in 64 bits.
inline std::optional<int64_t> TryAdd(int64_t a, int64_t b) {
  int64_t result = 0;
  return __builtin_add_overflow(a, b, &result) ? std::nullopt : std::optional(result);
}

inline std::optional<int64_t> TrySubtract(int64_t a, int64_t b) {
  int64_t result = 0;
  return __builtin_sub_overflow(a, b, &result) ? std::nullopt : std::optional(result);
}

inline std::optional<int64_t> TryMultiply(int64_t a, int64_t b) {
  int64_t result = 0;
  return __builtin_mul_overflow(a, b, &result) ? std::nullopt : std::optional(result);
}

/// The Checked functions throw if the result does not fit in 64 bits.
inline int64_t CheckedAdd(int64_t a, int64_t b) {
  if (auto sum = TryAdd(a, b)) return *sum;
  throw InvalidInput("the size ", a, " + ", b, " does not fit in 64 bits");
}

inline int64_t CheckedMultiply(int64_t a, int64_t b) {
  if (auto product = TryMultiply(a, b)) return *product;
  throw InvalidInput("the size ", a, " * ", b, " does not fit in 64 bits");
}

template <typename Sizes>
int64_t CheckedProduct(const Sizes& sizes) {
  int64_t product = 1;
  for (int64_t size : sizes) product = CheckedMultiply(product, size);
  return product;
}

}  // namespace tvm
