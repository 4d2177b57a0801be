#pragma once

#include <array>
#include <string>
#include <vector>

#include "codegen/gpu/kernel_uses.h"
#include "codegen/source/source_writer.h"
#include "lower/gpu/device_kernel.h"

namespace tvm::codegen {

/// What CUDA, OpenCL C and GLSL have in common. A dialect adds its kernels' heads, its spellings
/// and its instructions.
///
/// It reads kernels that have been through ExpandOperations. float16 and bfloat16 are uint16, and a
/// bool in a buffer is a uint8.
class KernelWriter : public SourceWriter {
 protected:
  /// Each array is for 8, 16, 32 and 64 bits.
  struct Spelling {
    std::array<const char*, 4> signed_types;
    std::array<const char*, 4> unsigned_types;
    const char* int64_suffix;
    const char* float64_suffix;
    /// The line before a loop that must be unrolled.
    const char* unroll;
  };

  /// An element of a buffer, or the first of several.
  struct Place {
    tir::Buffer buffer;
    std::string index;
  };

  explicit KernelWriter(const Spelling& spelling) : spelling_(spelling) {}

  /// The position of the block in its grid, or of the thread in its block, as any integer.
  virtual std::string BlockIndex(int axis) = 0;
  virtual std::string ThreadIndex(int axis) = 0;
  /// The declaration of a local array that is aligned to 16 bytes, from the plain one.
  virtual std::string Aligned(const std::string& declaration) = 0;
  /// Text that can be read and assigned to.
  virtual std::string Element(const Place& place);
  virtual void WriteCopy(const Place& to, const Place& from, int lanes) = 0;
  /// Between a float and the unsigned integer of its width.
  virtual std::string Reinterpreted(DataType to, const std::string& value) = 0;
  /// Between float32 and a half, as far as ExpandOperations was told to leave that.
  virtual std::string HalfCast(const tir::Cast& cast);
  /// The function for a lane-by-lane intrinsic on floats, or nothing for `a * b + c`.
  virtual std::string FunctionName(tir::Intrinsic op, DataType dtype) = 0;
  virtual std::string RemainderName(DataType dtype);

  /// Must come before anything of a kernel is written.
  void BeginKernel(const lower::DeviceKernel& kernel) { uses_ = KernelUses(kernel); }
  /// Binds the thread's position, and writes the body.
  void WriteBody(const lower::DeviceKernel& kernel);

  const KernelUses& uses() const { return uses_; }

  std::string TypeName(DataType dtype) override;
  std::string ElementTypeName(const tir::Buffer& buffer);
  /// Names a local or shared buffer, and gives "type name[size]".
  std::string ArrayDeclaration(const tir::Buffer& buffer);
  /// The place that is an argument of an instruction.
  Place PlaceOf(const tir::Expr& address);
  bool uses_float64() const { return uses_float64_; }

  /// The type that holds values of `dtype` in a buffer.
  static DataType StoredType(DataType dtype);

 private:
  // kernel_statements.cc
  void Write(const tir::Store& store) override;
  void Write(const tir::Allocate& allocate) override;
  void Write(const tir::View& view) override;
  void Write(const tir::Assert& check) override;
  void WriteParallel(const tir::For& loop) override;
  void AnnotateLoop(const tir::For& loop) override;

  // kernel_expressions.cc
  std::string Operation(const tir::Expr& expr) override;
  std::string Spell(const tir::IntImm& constant);
  std::string Spell(const tir::FloatImm& constant);
  std::string Spell(const tir::Cast& cast);
  std::string Spell(const tir::Binary& binary);
  std::string Spell(const tir::Select& select);
  std::string Spell(const tir::Load& load);
  std::string Spell(const tir::Call& call);
  std::string SpellReinterpret(DataType to, const tir::Expr& operand);
  std::string Logic(const tir::Binary& binary, const std::string& a, const std::string& b);

  Spelling spelling_;
  bool uses_float64_ = false;
  KernelUses uses_;  ///< Of the current kernel.
};

}  // namespace tvm::codegen
