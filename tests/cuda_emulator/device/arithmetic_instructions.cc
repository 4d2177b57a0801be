#include <algorithm>
#include <bit>
#include <cmath>

#include "cuda_emulator/device/instructions.h"
#include "cuda_emulator/device/narrow_floats.h"
#include "cuda_emulator/settings.h"

namespace cuda_emulator {
namespace {

constexpr int kFloat16Fraction = 10;
constexpr int kBfloat16Fraction = 7;

/// The nearest 16-bit float with that many bits of fraction. Ties go to the even one.
template <int kFraction>
uint64_t RoundTo16Bits(double value) {
  constexpr uint64_t kNan = 0x7fff;
  constexpr uint64_t kInfinity = kNan >> kFraction << kFraction;
  constexpr int kLeastExponent = 2 - (1 << (14 - kFraction));
  if (std::isnan(value)) return kNan;
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isinf(value)) return sign | kInfinity;
  const int exponent = std::max(std::ilogb(value), kLeastExponent);
  const auto significand =
      static_cast<uint64_t>(std::rint(std::ldexp(std::abs(value), kFraction - exponent)));
  // The significand's leading bit carries into the exponent.
  const uint64_t exponent_field = static_cast<uint64_t>(exponent - kLeastExponent) << kFraction;
  return sign | std::min(exponent_field + significand, kInfinity);
}

template <int kFraction>
void Narrow(Registers& registers) {
  registers[0] = RoundTo16Bits<kFraction>(FromFloat32(registers[1]));
}

void WidenFloat16(Registers& registers) {
  registers[0] = std::bit_cast<uint32_t>(FromFloat16(registers[1]));
}

/// To the nearest, with ties away from zero.
void RoundToTf32(Registers& registers) {
  const bool is_nan = std::isnan(FromFloat32(registers[1]));
  registers[0] = (is_nan ? 0x7fffffff : registers[1] + 0x1000) & ~uint64_t{0x1fff};
}

}  // namespace

std::vector<Instruction> ArithmeticInstructions() {
  return {
      {"cvt.f32.f16", "_,_", 1, 0, WidenFloat16},
      {"cvt.rn.f16.f32", "_,_", 1, 0, Narrow<kFloat16Fraction>},
      {"cvt.rn.bf16.f32", "_,_", 1, 80, Narrow<kBfloat16Fraction>},
      {"cvt.rna.tf32.f32", "_,_", 1, 80, RoundToTf32},
  };
}

extern "C" float cuda_emulator_fmaf(float a, float b, float c) {
  ++counters.scalar_multiply_adds;
  return std::fma(a, b, c);
}

extern "C" double cuda_emulator_fma(double a, double b, double c) {
  ++counters.scalar_multiply_adds;
  return std::fma(a, b, c);
}

}  // namespace cuda_emulator
