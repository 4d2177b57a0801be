#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

// Hashes that are the same in every process and on every machine.

namespace tvm {

/// The 64-bit XXH3 of the bytes.
uint64_t HashBytes(std::string_view bytes);

/// Mixes one more value into a hash. The order of the values matters.
constexpr uint64_t HashCombine(uint64_t hash, uint64_t value) {
  // SplitMix64's finalizer, over a sum that tells the two operands apart.
  uint64_t mixed = hash * 0x9E3779B97F4A7C15 + value + 1;
  mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
  return mixed ^ (mixed >> 31);
}

/// HashBytes of bytes that arrive in pieces.
class StreamingHash {
 public:
  StreamingHash();
  void Reset();
  void Add(std::string_view bytes);
  uint64_t value() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tvm
