#include <tvm/runtime/packed_func.h>

#include <utility>

#include "runtime/public_call.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

/// In the order of Value::Variant.
constexpr std::array<const char*, std::variant_size_v<Value::Variant>> kDescriptions = {
    "None",     "a bool", "an integer", "a float",  "a pointer",  "a data type", "a device",
    "a string", "bytes",  "a tensor",   "a module", "a function", "a sequence"};

}  // namespace

void PackedFunc::CallPacked(TVMArgs arguments, Value* result) const {
  PublicCall([&] {
    if (!defined())
      throw InvalidInput("this PackedFunc is null: no function had the name asked for.");
    (*body_)(arguments, result);
  });
}

Value::operator int() const {
  const int64_t value = *this;
  if (!std::in_range<int>(value)) ThrowToCaller(InvalidInput(value, " does not fit in 32 bits."));
  return static_cast<int>(value);
}

const char* Value::Describe() const { return kDescriptions[held_.index()]; }

void Value::ThrowExpected(size_t variant_index) const {
  ThrowToCaller(
      InvalidInput("expected ", kDescriptions[variant_index], ", but got ", Describe(), "."));
}

const Value& TVMArgs::operator[](int index) const {
  if (index < 0 || index >= size()) {
    ThrowToCaller(InvalidInput("argument ", index, " is missing: the call has only ", size(), "."));
  }
  return values_[index];
}

void TVMArgs::ExpectCount(size_t count, const std::string& function_name) const {
  if (count_ != count) {
    ThrowToCaller(InvalidInput(function_name, " takes ", count,
                               count == 1 ? " argument" : " arguments", ", but got ", count_, "."));
  }
}

}  // namespace tvm::runtime
