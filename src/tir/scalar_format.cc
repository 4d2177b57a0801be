#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "tir/scalar.h"

namespace tvm::tir {
namespace {

constexpr int kDoubleFractionBits = 52;
constexpr uint64_t kDoubleInfinity = uint64_t{0x7FF} << kDoubleFractionBits;

uint64_t LowBits(int count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

/// A binary format that is narrower than a double.
struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  /// The weight of the last place, as a power of two, in numbers as large as `value`.
  int LastPlace(double value) const {
    return std::max(value == 0 ? -bias() : std::ilogb(value), 1 - bias()) - fraction_bits;
  }
};

FloatFormat FormatOf(DataType dtype) {
  if (dtype.code() == DataType::kBFloat && dtype.bits() == 16) return {8, 7};
  if (dtype.code() == DataType::kFloat && dtype.bits() == 16) return {5, 10};
  if (dtype.code() == DataType::kFloat && dtype.bits() == 32) return {8, 23};
  throw Unsupported("arithmetic on the type ", dtype, " is not supported");
}

uint64_t Encode(FloatFormat format, double value) {
  const uint64_t sign = uint64_t{std::signbit(value)}
                        << (format.exponent_bits + format.fraction_bits);
  const uint64_t infinity = LowBits(format.exponent_bits) << format.fraction_bits;
  if (std::isinf(value)) return sign | infinity;
  if (std::isnan(value)) {
    const uint64_t payload = (std::bit_cast<uint64_t>(value) & LowBits(kDoubleFractionBits)) >>
                             (kDoubleFractionBits - format.fraction_bits);
    return sign | infinity | (payload != 0 ? payload : uint64_t{1} << (format.fraction_bits - 1));
  }
  // A normal number's leading 1 carries into the exponent, which is therefore one too small here.
  const int last_place = format.LastPlace(value);
  const uint64_t exponent = last_place + format.fraction_bits + format.bias() - 1;
  const auto significand = static_cast<uint64_t>(std::ldexp(std::fabs(value), -last_place));
  return sign | ((exponent << format.fraction_bits) + significand);
}

double Decode(FloatFormat format, uint64_t bits) {
  const uint64_t sign = (bits >> (format.exponent_bits + format.fraction_bits)) & 1;
  const uint64_t exponent = (bits >> format.fraction_bits) & LowBits(format.exponent_bits);
  const uint64_t fraction = bits & LowBits(format.fraction_bits);
  if (exponent == LowBits(format.exponent_bits)) {
    return std::bit_cast<double>(sign << 63 | kDoubleInfinity |
                                 fraction << (kDoubleFractionBits - format.fraction_bits));
  }
  const uint64_t significand = fraction | uint64_t{exponent != 0} << format.fraction_bits;
  const double magnitude =
      std::ldexp(static_cast<double>(significand),
                 std::max(static_cast<int>(exponent), 1) - format.bias() - format.fraction_bits);
  return sign != 0 ? -magnitude : magnitude;
}

/// The processor converts these exactly, and much faster.
bool IsPlainSingle(DataType dtype, double value) {
  return dtype.bits() == 32 && !std::isnan(value);
}

int64_t Saturate(DataType dtype, double value) {
  if (std::isnan(value)) return 0;
  const int magnitude_bits = dtype.bits() - (dtype.is_int() ? 1 : 0);
  const auto highest = static_cast<int64_t>(LowBits(magnitude_bits));
  const double limit = std::ldexp(1.0, magnitude_bits);
  if (value >= limit) return highest;
  if (dtype.is_int()) return value <= -limit ? ~highest : static_cast<int64_t>(value);
  return value <= 0 ? 0 : static_cast<int64_t>(static_cast<uint64_t>(value));
}

template <typename Integer>
double IntegerToFloat(DataType dtype, Integer value) {
  // By way of a double, a float32 would be rounded twice.
  if (dtype.bits() == 64) return static_cast<double>(value);
  return RoundTo(dtype, static_cast<float>(value));
}

}  // namespace

int64_t WrapTo(DataType dtype, int64_t value) {
  if (dtype.is_bool()) return value != 0 ? 1 : 0;
  const int unused = 64 - dtype.bits();
  if (dtype.is_int()) return (value << unused) >> unused;
  return static_cast<int64_t>(static_cast<uint64_t>(value) & LowBits(dtype.bits()));
}

double RoundTo(DataType dtype, double value) {
  if (dtype.bits() == 64) return value;
  if (dtype.bits() == 32) return static_cast<float>(value);
  const FloatFormat format = FormatOf(dtype);
  if (!std::isfinite(value)) return Decode(format, Encode(format, value));
  const int last_place = format.LastPlace(value);
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  const bool overflows = std::fabs(rounded) >= std::ldexp(2.0, format.bias());
  return overflows ? std::copysign(INFINITY, value) : rounded;
}

uint64_t ToBits(DataType dtype, Scalar value) {
  if (!dtype.is_floating() || dtype.bits() == 64) {
    return static_cast<uint64_t>(value.integer()) & LowBits(dtype.bits());
  }
  if (IsPlainSingle(dtype, value.real())) {
    return std::bit_cast<uint32_t>(static_cast<float>(value.real()));
  }
  return Encode(FormatOf(dtype), value.real());
}

Scalar FromBits(DataType dtype, uint64_t bits) {
  if (!dtype.is_floating() || dtype.bits() == 64) {
    return Scalar::Integer(WrapTo(dtype, static_cast<int64_t>(bits)));
  }
  const double single = std::bit_cast<float>(static_cast<uint32_t>(bits));
  return Scalar::Real(IsPlainSingle(dtype, single) ? single : Decode(FormatOf(dtype), bits));
}

Scalar ApplyCast(DataType to, DataType from, Scalar value) {
  if (from.is_floating()) {
    if (to.is_floating()) return Scalar::Real(RoundTo(to, value.real()));
    if (to.is_bool()) return Scalar::Integer(value.real() != 0 ? 1 : 0);
    return Scalar::Integer(Saturate(to, value.real()));
  }
  if (!to.is_floating()) return Scalar::Integer(WrapTo(to, value.integer()));
  return Scalar::Real(from.is_int() ? IntegerToFloat(to, value.integer())
                                    : IntegerToFloat(to, static_cast<uint64_t>(value.integer())));
}

}  // namespace tvm::tir
