#include "ops/narrow_codes.h"

#include <bit>
#include <cmath>

#include "ops/operands.h"
#include "runtime/narrow_type.h"

namespace tvm::ops {
namespace {

using tir::CastTo;
using tir::MakeSelect;

constexpr DataType kCode = DataType::UInt(8);
constexpr DataType kWord = DataType::UInt(32);
constexpr DataType kSingle = DataType::Float(32);

/// The codes that are not numbers.
enum class Specials {
  kNone,
  kNanOnTop,              ///< The greatest magnitude.
  kNanForNegativeZero,    ///< That one code.
  kInfinityAndNansOnTop,  ///< The greatest exponent, as in IEEE 754.
};

struct Format {
  int bits;
  int mantissa_bits;
  int bias;
  Specials specials;

  int64_t sign_bit() const { return int64_t{1} << (bits - 1); }
  int64_t one_exponent() const { return int64_t{1} << mantissa_bits; }
  /// The code of the greatest number.
  int64_t greatest() const {
    if (specials == Specials::kInfinityAndNansOnTop) return sign_bit() - 1 - one_exponent();
    return sign_bit() - (specials == Specials::kNanOnTop ? 2 : 1);
  }
  double least_normal() const { return std::ldexp(1.0, 1 - bias); }
  double least_subnormal() const { return std::ldexp(least_normal(), -mantissa_bits); }
};

constexpr Format kFloat32{32, 23, 127, Specials::kInfinityAndNansOnTop};
constexpr Format kFloat64{64, 52, 1023, Specials::kInfinityAndNansOnTop};
constexpr int64_t kFloat32Infinity = 0x7f800000;
constexpr int64_t kFloat32Nan = 0x7fc00000;

/// This type is only an exponent, with float32's bias. It has no sign and no zero.
bool IsPowerOfTwo(DataType dtype) { return runtime::NarrowName(dtype) == "float8_e8m0fnu"; }
constexpr int64_t kPowerOfTwoNan = 255;

Format FormatOf(DataType dtype) {
  const std::string_view name = runtime::NarrowName(dtype);
  if (name == "float8_e4m3fn") return {8, 3, 7, Specials::kNanOnTop};
  if (name == "float8_e4m3fnuz") return {8, 3, 8, Specials::kNanForNegativeZero};
  if (name == "float8_e5m2") return {8, 2, 15, Specials::kInfinityAndNansOnTop};
  if (name == "float8_e5m2fnuz") return {8, 2, 16, Specials::kNanForNegativeZero};
  if (name == "float6_e2m3fn") return {6, 3, 1, Specials::kNone};
  if (name == "float6_e3m2fn") return {6, 2, 3, Specials::kNone};
  if (name == "float4_e2m1fn") return {4, 1, 1, Specials::kNone};
  throw InternalError(dtype, " is not a narrow float");
}

Expr operator&(const Expr& a, const Expr& b) { return tir::MakeBinary(BinaryOp::kAnd, a, b); }
Expr operator|(const Expr& a, const Expr& b) { return tir::MakeBinary(BinaryOp::kOr, a, b); }
Expr Left(const Expr& a, int count) { return tir::MakeBinary(BinaryOp::kShiftLeft, a, count); }
Expr Right(const Expr& a, int count) { return tir::MakeBinary(BinaryOp::kShiftRight, a, count); }

/// A float32 or float64, taken apart.
struct Source {
  explicit Source(const Expr& number)
      : format(number.dtype() == DataType::Float(64) ? kFloat64 : kFloat32),
        value(CastTo(DataType::Float(format.bits), number)),
        word(tir::Reinterpret(DataType::UInt(format.bits), value)),
        magnitude(word & static_cast<int64_t>(~uint64_t{0} >> (65 - format.bits))) {}

  Expr Constant(int64_t bits) const { return tir::IntConst(word.dtype(), bits); }
  /// Magnitudes are compared by their bits, since a GPU may take a subnormal for zero.
  Expr BitsOf(double number) const {
    return Constant(format.bits == 64 ? std::bit_cast<int64_t>(number)
                                      : std::bit_cast<int32_t>(static_cast<float>(number)));
  }
  Expr IsNan() const { return magnitude > BitsOf(INFINITY); }

  Format format;
  Expr value;
  Expr word;
  Expr magnitude;
};

/// The code of the nearest magnitude, as if the exponent had no upper limit.
Expr RoundedMagnitude(const Format& format, const Source& x) {
  const int dropped = x.format.mantissa_bits - format.mantissa_bits;
  const Expr is_odd = Right(x.magnitude, dropped) & 1;
  const Expr normal = Right(x.magnitude + ((int64_t{1} << (dropped - 1)) - 1) + is_odd, dropped) -
                      (x.format.bias - format.bias) * format.one_exponent();
  const Expr steps =
      tir::MakeCall(tir::Intrinsic::kAbs, {x.value}) * Like(x.value, 1 / format.least_subnormal());
  const Expr subnormal = CastTo(normal.dtype(), tir::MakeCall(tir::Intrinsic::kRound, {steps}));
  return MakeSelect(x.magnitude < x.BitsOf(format.least_normal()), subnormal, normal);
}

Expr EncodedFloat(const Format& format, bool saturates, const Source& x) {
  // The code after the greatest number is the infinity or, if there is none, the NaN.
  const bool overflows = !saturates && format.specials != Specials::kNone;
  const Expr magnitude =
      tir::Min(RoundedMagnitude(format, x), format.greatest() + (overflows ? 1 : 0));
  const Expr sign = Right(x.word, x.format.bits - format.bits) & format.sign_bit();
  if (format.specials == Specials::kNanForNegativeZero) {
    const Expr is_zero = x.magnitude <= x.BitsOf(format.least_subnormal() / 2);
    return MakeSelect(x.IsNan(), x.Constant(format.sign_bit()),
                      MakeSelect(is_zero, x.Constant(0), magnitude | sign));
  }
  const int64_t nan = format.specials == Specials::kNone ? 0 : format.sign_bit() - 1;
  return MakeSelect(x.IsNan(), x.Constant(nan), magnitude) | sign;
}

Expr EncodedPowerOfTwo(const Encoding& encoding, const Source& x) {
  const std::string& mode = encoding.round_mode;
  if (mode != "up" && mode != "down" && mode != "nearest")
    throw InvalidInput("there is no round_mode \"", mode, "\"");
  const double least = std::ldexp(1.0, -kFloat32.bias);
  const Expr lowest = x.BitsOf(least);
  const Expr highest = x.BitsOf(1 / least);
  const Expr clamped = tir::Min(x.magnitude, highest);
  const int64_t step = x.format.one_exponent();
  const int64_t carry = mode == "up" ? step - 1 : mode == "nearest" ? step / 2 : 0;
  const Expr rounded =
      Right(clamped + carry, x.format.mantissa_bits) - (x.format.bias - kFloat32.bias);
  // Below twice the least power a float32 is subnormal, and its mantissa does not carry right.
  const Expr is_least = mode == "up"        ? clamped <= lowest
                        : mode == "nearest" ? clamped < x.BitsOf(1.5 * least)
                                            : clamped < x.BitsOf(2 * least);
  const Expr is_nan =
      encoding.saturates ? x.IsNan() : (x.magnitude < lowest || x.magnitude > highest);
  return MakeSelect(is_nan, x.Constant(kPowerOfTwoNan),
                    MakeSelect(is_least, x.Constant(0), rounded));
}

Expr Word(int64_t bits) { return tir::IntConst(kWord, bits); }

/// The bits of the float32.
Expr DecodedFloat(const Format& format, const Expr& code) {
  const Expr magnitude = code & (format.sign_bit() - 1);
  const Expr normal = Left(magnitude, kFloat32.mantissa_bits - format.mantissa_bits) +
                      (kFloat32.bias - format.bias) * kFloat32.one_exponent();
  const Expr subnormal = CastTo(kSingle, magnitude) * tir::Const(kSingle, format.least_subnormal());
  Expr word =
      MakeSelect(magnitude < format.one_exponent(), tir::Reinterpret(kWord, subnormal), normal);
  if (format.specials == Specials::kNanForNegativeZero) {
    word = MakeSelect(tir::Equal(code, format.sign_bit()), Word(kFloat32Nan), word);
  } else if (format.specials != Specials::kNone) {
    word = MakeSelect(magnitude > format.greatest(), Word(kFloat32Nan), word);
  }
  if (format.specials == Specials::kInfinityAndNansOnTop)
    word = MakeSelect(tir::Equal(magnitude, format.greatest() + 1), Word(kFloat32Infinity), word);
  return word | Left(code & format.sign_bit(), kFloat32.bits - format.bits);
}

Expr DecodedPowerOfTwo(const Expr& code) {
  const Expr word = tir::Max(Left(code, kFloat32.mantissa_bits), kFloat32.one_exponent() / 2);
  return MakeSelect(tir::Equal(code, kPowerOfTwoNan), Word(kFloat32Nan), word);
}

}  // namespace

Expr Encoded(const Encoding& encoding, const Expr& number) {
  const DataType dtype = encoding.dtype;
  if (dtype.is_integer()) {
    const Expr whole = number.dtype().is_floating() ? CastTo(DataType::Int(32), number) : number;
    return CastTo(kCode, whole) & ((1 << dtype.bits()) - 1);
  }
  const Source x(number);
  return CastTo(kCode, IsPowerOfTwo(dtype) ? EncodedPowerOfTwo(encoding, x)
                                           : EncodedFloat(FormatOf(dtype), encoding.saturates, x));
}

Expr Decoded(DataType dtype, const Expr& code) {
  if (dtype.is_integer()) {
    const int spare = 32 - dtype.bits();
    const Expr whole = CastTo(DataType::Int(32), code);
    return dtype.is_int() ? Right(Left(whole, spare), spare) : whole & ((1 << dtype.bits()) - 1);
  }
  const Expr word = CastTo(kWord, code);
  return tir::Reinterpret(
      kSingle, IsPowerOfTwo(dtype) ? DecodedPowerOfTwo(word) : DecodedFloat(FormatOf(dtype), word));
}

}  // namespace tvm::ops
