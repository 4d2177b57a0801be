#include "codegen/slots.h"

#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::codegen {
namespace {

using namespace tir;

constexpr int kSlotBytes = 8;

DataType TypeOf(const Param& param) {
  const auto* var = std::get_if<Var>(&param);
  return var ? var->dtype() : DataType::Handle();
}

int SlotsOf(const Param& param) {
  DataType dtype = TypeOf(param);
  return (dtype.bytes() * dtype.lanes() + kSlotBytes - 1) / kSlotBytes;
}

/// Memory for one value, and the index of that value in it.
std::pair<Buffer, Expr> Cell(DataType dtype) {
  return {Buffer("slot", dtype.element_of(), {dtype.lanes()}),
          dtype.is_scalar() ? Expr(0) : MakeRamp(0, 1, dtype.lanes())};
}

Expr AddressOf(const Buffer& buffer, int64_t position) {
  return tir::AddressOf(MakeLoad(buffer, {position}));
}

}  // namespace

int64_t CountSlots(const std::vector<Param>& params) {
  int64_t count = 0;
  for (const Param& param : params) count += SlotsOf(param);
  return count;
}

Stmt WriteSlots(const std::vector<Param>& params, const Buffer& slots) {
  std::vector<Stmt> writes;
  int64_t position = 0;
  for (const Param& param : params) {
    const auto* var = std::get_if<Var>(&param);
    Expr value = var ? Expr(*var) : AddressOf(std::get<Buffer>(param), 0);
    auto [cell, index] = Cell(value.dtype());
    writes.emplace_back(
        View{{}, cell, AddressOf(slots, position), Store{{}, cell, {index}, value}});
    position += SlotsOf(param);
  }
  return MakeSequence(std::move(writes));
}

Stmt ReadSlots(const std::vector<Param>& params, const Expr& address) {
  int64_t position = CountSlots(params);
  Buffer slots("slots", kIndexType, {position});
  Stmt reads = Sequence{};
  for (auto param = params.rbegin(); param != params.rend(); ++param) {
    position -= SlotsOf(*param);
    auto [cell, index] = Cell(TypeOf(*param));
    Expr value = MakeLoad(cell, {index});
    if (const auto* var = std::get_if<Var>(&*param)) {
      reads = Bind{{}, *var, value, reads};
    } else {
      reads = View{{}, std::get<Buffer>(*param), value, reads};
    }
    reads = View{{}, cell, AddressOf(slots, position), reads};
  }
  return View{{}, slots, address, reads};
}

}  // namespace tvm::codegen
