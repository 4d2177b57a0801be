#include "codegen/gpu/kernel_writer.h"
#include "support/error.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::codegen {
namespace {

/// A thread has about this many registers, so a longer loop cannot keep its array in them.
constexpr int64_t kLongestUnrolledLoop = 128;

const tir::Load* LoadAt(const tir::Expr& address) {
  const auto* call = address.As<tir::Call>();
  return call && call->op == tir::Intrinsic::kAddressOf ? call->args[0].As<tir::Load>() : nullptr;
}

}  // namespace

void KernelWriter::BeginKernel(const lower::DeviceKernel& kernel) {
  written_.clear();
  local_subscripts_.clear();
  has_barrier_ = false;
  unaliased_ = kernel.unaliased;
  auto note_access = [&](const tir::Buffer& buffer, const tir::Expr& index) {
    if (buffer->scope != tir::Scope::kLocal) return;
    for (const tir::Var& var : tir::FreeVars(index)) local_subscripts_.insert(var);
  };
  tir::VisitStmts(kernel.body, [&](const tir::Stmt& stmt) {
    if (const auto* store = stmt.As<tir::Store>()) {
      written_.insert(store->buffer);
      note_access(store->buffer, store->indices[0]);
    } else if (const auto* instruction = stmt.As<tir::Instruction>()) {
      has_barrier_ |= instruction->op == tir::InstructionOp::kBarrier;
      if (instruction->op == tir::InstructionOp::kExchange) {
        written_.insert(LoadAt(instruction->args[1])->buffer);
      }
    }
  });
  tir::VisitExprs(kernel.body, [&](const tir::Expr& expr) {
    if (const auto* load = expr.As<tir::Load>()) note_access(load->buffer, load->indices[0]);
  });
}

bool KernelWriter::CarriesMessages(const tir::Buffer& buffer) const {
  return has_barrier_ && (IsWritten(buffer) || !unaliased_);
}

// Compilers move the accesses of a restricted pointer across barriers.
bool KernelWriter::IsRestricted(const tir::Buffer& buffer) const {
  return unaliased_ && !CarriesMessages(buffer);
}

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
  const tir::Load* load = LoadAt(address);
  if (!load) throw InternalError(address, " is no place");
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

// An array stays in registers only if all of its subscripts become constants.
void KernelWriter::AnnotateLoop(const tir::For& loop) {
  std::optional<int64_t> extent = tir::AsInt(loop.extent);
  if (extent && *extent <= kLongestUnrolledLoop && local_subscripts_.contains(loop.var)) {
    Line(spelling_.unroll);
  }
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
