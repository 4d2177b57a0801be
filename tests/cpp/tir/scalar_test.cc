#include "tir/scalar.h"

#include <gtest/gtest.h>

#include <cmath>

namespace tvm::tir {
namespace {

constexpr DataType kHalf = DataType::Float(16);
constexpr DataType kBrain = DataType::BFloat(16);

double ValueOf(DataType dtype, uint64_t bits) { return FromBits(dtype, bits).real(); }

TEST(Scalar, HalfWidthFloatsHaveTheirStandardValues) {
  EXPECT_EQ(ValueOf(kHalf, 0x3C00), 1.0);
  EXPECT_EQ(ValueOf(kHalf, 0xC100), -2.5);
  EXPECT_EQ(ValueOf(kHalf, 0x7BFF), 65504.0);
  EXPECT_EQ(ValueOf(kHalf, 0x0001), 0x1p-24);
  EXPECT_EQ(ValueOf(kHalf, 0x0400), 0x1p-14);
  EXPECT_EQ(ValueOf(kHalf, 0xFC00), -INFINITY);
  for (uint32_t bits = 0; bits <= 0x7F80; ++bits) {
    ASSERT_EQ(ValueOf(kBrain, bits), std::bit_cast<float>(bits << 16));
  }
}

TEST(Scalar, EveryBitPatternSurvives) {
  for (const DataType dtype : {kHalf, kBrain, DataType::Int(16), DataType::UInt(16)}) {
    for (uint64_t bits = 0; bits <= 0xFFFF; ++bits) {
      ASSERT_EQ(ToBits(dtype, FromBits(dtype, bits)), bits) << dtype;
    }
  }
  for (const uint64_t bits : {0x7F800001U, 0xFFC01234U, 0x80000000U, 0x00000001U}) {
    EXPECT_EQ(ToBits(DataType::Float(32), FromBits(DataType::Float(32), bits)), bits);
  }
}

TEST(Scalar, RoundsToNearestWithTiesToEven) {
  for (const auto& [dtype, infinity] : {std::pair{kHalf, 0x7C00}, {kBrain, 0x7F80}}) {
    for (int bits = 0; bits + 1 < infinity; ++bits) {
      const double low = ValueOf(dtype, bits);
      const double high = ValueOf(dtype, bits + 1);
      const double tie = (low + high) / 2;
      ASSERT_EQ(RoundTo(dtype, tie), bits % 2 == 0 ? low : high);
      ASSERT_EQ(RoundTo(dtype, std::nextafter(tie, 0)), low);
      ASSERT_EQ(RoundTo(dtype, -std::nextafter(tie, INFINITY)), -high);
    }
  }
  EXPECT_EQ(RoundTo(kHalf, 65519.9), 65504.0);
  EXPECT_EQ(RoundTo(kHalf, 65520.0), INFINITY);
  EXPECT_EQ(RoundTo(kBrain, -1e300), -INFINITY);
  EXPECT_TRUE(std::signbit(RoundTo(kHalf, -1e-300)));
  EXPECT_TRUE(std::isnan(RoundTo(kHalf, NAN)));
}

/// In `int`, no operation on 8-bit operands overflows.
int Widely(BinaryOp op, int a, int b) {
  const int floor = b == 0 ? 0 : static_cast<int>(std::floor(static_cast<double>(a) / b));
  const bool shifts_out = b < 0 || b > 7;
  switch (op) {
    case BinaryOp::kAdd:
      return a + b;
    case BinaryOp::kSub:
      return a - b;
    case BinaryOp::kMul:
      return a * b;
    case BinaryOp::kDiv:
      return b == 0 ? 0 : a / b;
    case BinaryOp::kMod:
      return b == 0 ? 0 : a % b;
    case BinaryOp::kFloorDiv:
      return floor;
    case BinaryOp::kFloorMod:
      return b == 0 ? 0 : a - floor * b;
    case BinaryOp::kMin:
      return std::min(a, b);
    case BinaryOp::kMax:
      return std::max(a, b);
    case BinaryOp::kEqual:
      return a == b;
    case BinaryOp::kNotEqual:
      return a != b;
    case BinaryOp::kLess:
      return a < b;
    case BinaryOp::kLessEqual:
      return a <= b;
    case BinaryOp::kAnd:
      return a & b;
    case BinaryOp::kOr:
      return a | b;
    case BinaryOp::kXor:
      return a ^ b;
    case BinaryOp::kShiftLeft:
      return shifts_out ? 0 : a * (1 << b);
    default:
      return a >> (shifts_out ? 8 : b);
  }
}

template <typename T>
void CheckEveryPair(DataType dtype) {
  for (int code = 0; code <= static_cast<int>(BinaryOp::kShiftRight); ++code) {
    const auto op = static_cast<BinaryOp>(code);
    for (int pair = 0; pair <= 0xFFFF; ++pair) {
      const int a = static_cast<T>(pair >> 8);
      const int b = static_cast<T>(pair);
      ASSERT_EQ(ApplyBinary(op, dtype, Scalar::Integer(a), Scalar::Integer(b)).integer(),
                static_cast<T>(Widely(op, a, b)))
          << "operation " << code << " of " << a << " and " << b;
    }
  }
}

TEST(Scalar, EightBitArithmeticWraps) {
  CheckEveryPair<int8_t>(DataType::Int(8));
  CheckEveryPair<uint8_t>(DataType::UInt(8));
}

}  // namespace
}  // namespace tvm::tir
