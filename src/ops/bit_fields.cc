// Rows of numbers that each take a few bits.
//
//   pack_bits    (x)     axis; bits; dtype. Lays the low bits of each element end to end, lowest
//                        first, in unsigned words of dtype, and fills the last word with zeros
//   unpack_bits  (x)     axis; bits; count: Exprs, one; dtype. The reverse

#include <algorithm>
#include <numeric>

#include "ops/families.h"
#include "ops/operands.h"

namespace tvm::ops {
namespace {

using tir::CastTo;

/// Cuts a row of fields of `from` bits, seen as one string of bits, into `count` of `to` bits.
Tensor Regrouped(Operands& operands, int64_t from, int64_t to, const Expr& count) {
  const Tensor& x = operands.input(0);
  const int axis = AxisOf(operands, x);
  const DataType dtype = operands.attributes.Get<DataType>("dtype");
  if (!x->dtype.is_uint() || !dtype.is_uint() || std::min(from, to) < 1 || from > x->dtype.bits() ||
      to > dtype.bits()) {
    throw InvalidInput("it cannot turn ", from, " bits of ", x->dtype, " into ", to, " of ", dtype);
  }
  const DataType word = DataType::UInt(std::max({32, x->dtype.bits(), dtype.bits()}));
  const auto low = [&](const Expr& value, int64_t bits) {
    const auto mask = static_cast<int64_t>(~uint64_t{0} >> (64 - bits));
    return tir::MakeBinary(BinaryOp::kAnd, value, tir::IntConst(word, mask));
  };
  const int64_t latest_start = from - std::gcd(from, to);
  const int64_t most_fields = (latest_start + to + from - 1) / from;
  const Expr& length = x->shape[axis];
  return operands.Compute("regroup", Replaced(x->shape, axis, count), [&](const Indices& i) {
    const Expr first = i[axis] * to / from;
    const Expr start = i[axis] * to % from;
    const auto field = [&](const Expr& at) {
      return low(CastTo(word, x(Replaced(i, axis, at))), from);
    };
    Expr value = tir::MakeBinary(BinaryOp::kShiftRight, field(first), CastTo(word, start));
    for (int64_t next = 1; next < most_fields; ++next) {
      const Expr part = tir::MakeSelect(first + next < length,
                                        field(tir::Min(first + next, length - 1)), Like(value, 0));
      value = tir::MakeBinary(
          BinaryOp::kOr, value,
          tir::MakeBinary(BinaryOp::kShiftLeft, part, CastTo(word, next * from - start)));
    }
    return CastTo(dtype, low(value, to));
  });
}

Tensor DefinePackBits(Operands& operands) {
  const Tensor& x = operands.input(0);
  const int64_t bits = operands.attributes.Get<int64_t>("bits");
  const int64_t word_bits = operands.attributes.Get<DataType>("dtype").bits();
  return Regrouped(operands, bits, word_bits,
                   tir::CeilDiv(x->shape[AxisOf(operands, x)] * bits, word_bits));
}

Tensor DefineUnpackBits(Operands& operands) {
  const Tensor& x = operands.input(0);
  const int64_t bits = operands.attributes.Get<int64_t>("bits");
  const Exprs& count = operands.attributes.Get<Exprs>("count");
  ExpectLength("count", count.size(), 1);
  const Expr& words = x->shape[AxisOf(operands, x)];
  const Expr needed = tir::CeilDiv(count[0] * bits, x->dtype.bits());
  operands.Require(tir::Equal(words, needed), "it has {} words, but {} fields of {} bits take {}",
                   {words, count[0], bits, needed});
  return Regrouped(operands, x->dtype.bits(), bits, count[0]);
}

}  // namespace

std::vector<Operator> BitFieldOperators() {
  return {{"pack_bits", DefinePackBits}, {"unpack_bits", DefineUnpackBits}};
}

}  // namespace tvm::ops
