#pragma once

#include <bit>
#include <cstdint>

// Each reads the low bits of a register.

namespace cuda_emulator {

inline float FromFloat32(uint64_t bits) {
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}

inline float FromBfloat16(uint64_t bits) { return FromFloat32(bits << 16); }

/// The tensor cores ignore the low 13 bits.
inline float FromTf32(uint64_t bits) { return FromFloat32(bits & ~uint64_t{0x1fff}); }

inline float FromFloat16(uint64_t bits) {
  const uint64_t sign_and_magnitude = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13;
  if ((bits & 0x7c00) == 0x7c00) return FromFloat32(sign_and_magnitude | 0x7f800000);
  // The factor is the difference of the two exponents' biases.
  return FromFloat32(sign_and_magnitude) * 0x1p112f;
}

}  // namespace cuda_emulator
