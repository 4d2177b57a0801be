// Conversions between any types, the narrow ones too.
//
//   convert  (x)     dtype; as cast. saturate: flag, by which a narrow float that has a NaN gives
//                    its greatest number on overflow; round_mode: "up", "down" or "nearest", for
//                    float8_e8m0fnu. Other narrow floats round to even, and narrow integers wrap
//   bitcast  (x)     dtype, of the same width. Any byte but 0 is true
//   recode   (x)     dtype. A narrow type's codes as uint8, or the reverse
//   encode decode reinterpret     the steps that those are made of

#include "ops/narrow.h"

#include <algorithm>
#include <set>

#include "graph/structural.h"
#include "ops/families.h"
#include "ops/narrow_codes.h"
#include "ops/operands.h"
#include "ops/ops.h"
#include "runtime/narrow_type.h"

namespace tvm::ops {
namespace {

using graph::Builder;
using graph::Value;
using runtime::IsNarrow;
using Values = std::vector<Value>;

constexpr DataType kCode = DataType::UInt(8);

/// The same bytes under another type of one byte.
Value Viewed(Builder& builder, const Value& value, DataType dtype) {
  if (value.dtype() == dtype) return value;
  const graph::TensorType type{dtype, value.shape()};
  if (value.is_constant() && value->constant->data)
    return graph::MakeConstant(value->name, type, value->constant->data);
  const Value view = graph::ValueNode{value->name, type};
  graph::Node node{&graph::kView, {{"offset", Exprs{0}}}, {value}, {view}, {}, builder.sources()};
  if (value.is_constant()) return graph::MakeRecipe(std::move(node));
  builder.Append(std::move(node));
  return view;
}

Tensor DefineEncode(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Attributes& attributes = operands.attributes;
  const Encoding encoding{attributes.Get<DataType>("dtype"), Flag(operands, "saturate"),
                          attributes.GetOr<std::string>("round_mode", "up")};
  return operands.Compute("encode", x->shape,
                          [&](const Indices& i) { return Encoded(encoding, x(i)); });
}

Tensor DefineDecode(Operands& operands) {
  const Tensor& codes = operands.input(0);
  const DataType dtype = operands.attributes.Get<DataType>("dtype");
  return operands.Compute("decode", codes->shape,
                          [&](const Indices& i) { return Decoded(dtype, codes(i)); });
}

Tensor DefineReinterpret(Operands& operands) {
  const Tensor& x = operands.input(0);
  const DataType dtype = operands.attributes.Get<DataType>("dtype");
  return operands.Compute("reinterpret", x->shape,
                          [&](const Indices& i) { return tir::Reinterpret(dtype, x(i)); });
}

const Operator kEncode{"encode", DefineEncode};
const Operator kDecode{"decode", DefineDecode};
const Operator kReinterpret{"reinterpret", DefineReinterpret};

const Value& OnlyInput(const Values& inputs) {
  ExpectLength("its list of inputs", inputs.size(), 1);
  return inputs[0];
}

Values Convert(Builder& builder, const Values& inputs, const Attributes& attributes) {
  Value x = OnlyInput(inputs);
  const DataType dtype = attributes.Get<DataType>("dtype");
  if (x.dtype() == dtype) return {x};
  if (IsNarrow(x.dtype()))
    x = builder.Emit(kDecode, {Viewed(builder, x, kCode)}, {{"dtype", x.dtype()}});
  if (IsNarrow(dtype)) return {Viewed(builder, builder.Emit(kEncode, {x}, attributes), dtype)};
  return builder.EmitAll(Get("cast"), {x}, {{"dtype", dtype}});
}

Values Bitcast(Builder& builder, const Values& inputs, const Attributes& attributes) {
  Value x = OnlyInput(inputs);
  const DataType dtype = attributes.Get<DataType>("dtype");
  if (x.dtype() == dtype) return {x};
  if (x.dtype().bits() != dtype.bits())
    throw InvalidInput(x.dtype(), " and ", dtype, " do not have the same width");
  if (IsNarrow(x.dtype())) x = Viewed(builder, x, kCode);
  const DataType stored = IsNarrow(dtype) ? kCode : dtype;
  const bool keeps_value = !x.dtype().is_floating() && !stored.is_floating();
  x = builder.Emit(keeps_value ? Get("cast") : kReinterpret, {x}, {{"dtype", stored}});
  return {Viewed(builder, x, dtype)};
}

Values Recode(Builder& builder, const Values& inputs, const Attributes& attributes) {
  const Value& x = OnlyInput(inputs);
  const DataType dtype = attributes.Get<DataType>("dtype");
  if (!(IsNarrow(x.dtype()) && dtype == kCode) && !(x.dtype() == kCode && IsNarrow(dtype)))
    throw InvalidInput("one of ", x.dtype(), " and ", dtype,
                       " must be narrow, and the other uint8");
  return {Viewed(builder, x, dtype)};
}

bool OnlyMovesElements(const Operator& op, const Attributes& attributes) {
  if (op.name == "scatter") return attributes.Get<std::string>("reduction") == "none";
  static const std::set<std::string> kNames{
      "broadcast_to", "concat", "expand", "pad",       "reshape", "reshape_inferring",
      "slice",        "split",  "take",   "transpose", "where",   "strided_slice"};
  return kNames.contains(op.name);
}

}  // namespace

Values EmitOnAnyType(Builder& builder, const Operator& op, Values inputs, Attributes attributes) {
  const auto is_narrow = [](const Value& input) { return IsNarrow(input.dtype()); };
  const auto first = std::find_if(inputs.begin(), inputs.end(), is_narrow);
  const DataType dtype =
      first != inputs.end() ? first->dtype() : attributes.GetOr("dtype", DataType::Void());
  static const std::set<std::string> kConversions{"bitcast", "convert", "decode", "encode",
                                                  "recode"};
  if (!IsNarrow(dtype) || kConversions.contains(op.name))
    return builder.EmitAll(op, std::move(inputs), std::move(attributes));
  if (!OnlyMovesElements(op, attributes)) throw Unsupported(op.name, " cannot work on ", dtype);

  for (Value& input : inputs) {
    if (input.dtype() == dtype) {
      input = Viewed(builder, input, kCode);
    } else if (is_narrow(input) || input.dtype() == kCode) {
      throw InvalidInput("the inputs must have one dtype, but are ", dtype, " and ", input.dtype());
    }
  }
  Values results = builder.EmitAll(op, std::move(inputs), std::move(attributes));
  for (Value& result : results)
    if (result.dtype() == kCode) result = Viewed(builder, result, dtype);
  return results;
}

std::vector<Operator> NarrowOperators() {
  return {{.name = "convert", .compose = Convert},
          {.name = "bitcast", .compose = Bitcast},
          {.name = "recode", .compose = Recode},
          kEncode,
          kDecode,
          kReinterpret};
}

}  // namespace tvm::ops
