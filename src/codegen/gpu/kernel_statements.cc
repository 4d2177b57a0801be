#include "codegen/gpu/kernel_writer.h"
#include "support/error.h"
#include "tir/traverse.h"

namespace tvm::codegen {

void KernelWriter::WriteBody(const lower::DeviceKernel& kernel) {
  const std::vector<tir::Var> used = tir::FreeVars(kernel.body);
  auto bind = [&](const tir::Var& var, const std::string& position) {
    for (const tir::Var& free : used) {
      if (!free.same_as(var)) continue;
      Line(Text(TypeName(var.dtype()), " ", Introduce(var), " = ", Converted(var.dtype(), position),
                ";"));
    }
  };
  for (int axis = 0; axis < 3; ++axis) bind(kernel.block_index[axis], BlockIndex(axis));
  for (int axis = 0; axis < 3; ++axis) bind(kernel.thread_index[axis], ThreadIndex(axis));
  WriteStmt(kernel.body);
}

std::string KernelWriter::ArrayDeclaration(const tir::Buffer& buffer) {
  return Text(ElementTypeName(buffer), " ", Introduce(buffer), "[",
              std::to_string(StackElements(buffer)), "]");
}

std::string KernelWriter::Element(const Place& place) {
  return NameOf(place.buffer) + "[" + place.index + "]";
}

KernelWriter::Place KernelWriter::PlaceOf(const tir::Expr& address) {
  const auto* call = address.As<tir::Call>();
  if (!call || call->op != tir::Intrinsic::kAddressOf) throw InternalError(address, " is no place");
  const auto* load = call->args[0].As<tir::Load>();
  return {load->buffer, Value(load->indices[0])};
}

void KernelWriter::Write(const tir::Store& store) {
  DataType dtype = store.value.dtype();
  if (dtype.is_scalar()) {
    std::string value = Value(store.value);
    if (dtype.is_bool()) value = Converted(StoredType(dtype), value);
    std::string guard = store.mask.defined() ? "if (" + Value(store.mask) + ") " : "";
    return Line(guard + Element({store.buffer, Value(store.indices[0])}) + " = " + value + ";");
  }
  const auto* load = store.value.As<tir::Load>();
  const auto* to = store.indices[0].As<tir::Ramp>();
  const auto* from = load ? load->indices[0].As<tir::Ramp>() : nullptr;
  if (!to || !from || store.mask.defined() || load->mask.defined()) {
    throw InternalError("a GPU cannot run ", tir::Stmt(store));
  }
  WriteCopy({store.buffer, Atom(to->base)}, {load->buffer, Atom(from->base)}, dtype.lanes());
}

void KernelWriter::Write(const tir::Allocate& allocate) {
  Line(Aligned(ArrayDeclaration(allocate.buffer)) + ";");
  WriteStmt(allocate.body);
}

void KernelWriter::AnnotateLoop(const tir::For& loop) {
  if (uses_.NeedsUnrolling(loop)) Line(spelling_.unroll);
}

void KernelWriter::Write(const tir::View& view) {
  throw InternalError("a GPU cannot make the view ", view.buffer->name);
}

void KernelWriter::Write(const tir::Assert& check) {
  throw InternalError("a GPU cannot run ", tir::Stmt(check));
}

void KernelWriter::WriteParallel(const tir::For& loop) {
  throw InternalError("a GPU cannot run the parallel loop ", loop.var->name);
}

}  // namespace tvm::codegen
