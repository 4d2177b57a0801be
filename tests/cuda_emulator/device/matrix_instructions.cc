// The layouts are those of the PTX manual's "Matrix Fragments for mma.m16n8k16", "... m16n8k8" and
// "Warp-level matrix load instruction". They must never be taken from the compiler under test.

#include <bit>
#include <cstring>

#include "cuda_emulator/device/access.h"
#include "cuda_emulator/device/instructions.h"
#include "cuda_emulator/device/narrow_floats.h"
#include "cuda_emulator/device/shared_memory.h"
#include "cuda_emulator/settings.h"

namespace cuda_emulator {
namespace {

/// The manual's `groupID` and `threadID_in_group`.
struct Lane {
  explicit Lane(const Thread& thread) : group(thread.lane() / 4), member(thread.lane() % 4) {}
  int group;
  int member;
};

std::span<Thread> GatherWholeWarp(Registers& registers) {
  if (running_block->lanes() != ~0u) {
    Fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "uses a matrix instruction in a warp that lacks lanes");
  }
  return running_block->Gather(~0u, registers);
}

/// Lane 8m + r has the address of row r of matrix m. Each lane gets two neighbours from the row of
/// its group, or from the column if transposed.
template <bool kTransposed>
void LoadMatrices(Registers& registers) {
  constexpr int kMatrices = 4, kSide = 8;
  constexpr int kAddress = kMatrices;
  uint16_t matrices[kMatrices][kSide][kSide];
  constexpr int kRowBytes = sizeof(matrices[0][0]);

  const std::span<Thread> warp = GatherWholeWarp(registers);
  if (warp.empty()) return;
  const uint64_t site = settings.count_traffic ? running_block->Site() : 0;
  for (const Thread& thread : warp) {
    const int lane = thread.lane();
    const auto address = static_cast<uint32_t>((*thread.registers)[kAddress]);
    CheckAlignment(address, kRowBytes);
    // Several lanes get a part of the row, so it must be safe for any two to read.
    shared_memory.CheckRead(address, kRowBytes, thread.number);
    shared_memory.CheckRead(address, kRowBytes, thread.number ^ 1);
    std::memcpy(matrices[lane / kSide][lane % kSide], shared_memory.At(address), kRowBytes);
    if (settings.count_traffic) {
      running_block->traffic().Record(site, Route::kShared, lane, address, kRowBytes);
    }
  }
  for (const Thread& thread : warp) {
    const Lane lane(thread);
    for (int m = 0; m < kMatrices; ++m) {
      const auto element = [&](int i) -> uint32_t {
        return kTransposed ? matrices[m][i][lane.group] : matrices[m][lane.group][i];
      };
      (*thread.registers)[m] = element(2 * lane.member) | element(2 * lane.member + 1) << 16;
    }
  }
}

/// D = A B + C, where A has 16 rows and B has 8 columns. A register of A or B holds `kPacked`
/// elements that are neighbours along the depth.
template <float (*kDecode)(uint64_t), int kPacked>
void MultiplyMatrices(Registers& registers) {
  constexpr int kRows = 16, kColumns = 8, kDepth = 8 * kPacked;
  constexpr int kD = 0, kA = 4, kB = 8, kC = 10;
  const std::span<Thread> warp = GatherWholeWarp(registers);
  if (warp.empty()) return;

  double a[kRows][kDepth], b[kDepth][kColumns], sums[kRows][kColumns];
  const auto sum = [&](Lane lane, int i) -> double& {
    return sums[lane.group + 8 * (i / 2)][2 * lane.member + i % 2];
  };
  for (const Thread& thread : warp) {
    const Lane lane(thread);
    const Registers& own = *thread.registers;
    for (int part = 0; part < kPacked; ++part) {
      const int k = kPacked * lane.member + part;
      for (int i = 0; i < 4; ++i) {
        a[lane.group + 8 * (i % 2)][k + kDepth / 2 * (i / 2)] = kDecode(own[kA + i] >> 16 * part);
      }
      for (int i = 0; i < 2; ++i) {
        b[k + kDepth / 2 * i][lane.group] = kDecode(own[kB + i] >> 16 * part);
      }
    }
    for (int i = 0; i < 4; ++i) sum(lane, i) = FromFloat32(own[kC + i]);
  }

  for (int row = 0; row < kRows; ++row) {
    for (int k = 0; k < kDepth; ++k) {
      for (int column = 0; column < kColumns; ++column) {
        sums[row][column] += a[row][k] * b[k][column];
      }
    }
  }
  counters.mma_multiply_adds += int64_t{kRows} * kColumns * kDepth;

  for (const Thread& thread : warp) {
    for (int i = 0; i < 4; ++i) {
      const auto result = static_cast<float>(sum(Lane(thread), i));
      (*thread.registers)[kD + i] = std::bit_cast<uint32_t>(result);
    }
  }
}

}  // namespace

std::vector<Instruction> MatrixInstructions() {
  const std::string load = "ldmatrix.sync.aligned.m8n8";
  const std::string mma = "mma.sync.aligned";
  const std::string mma_shape = "{_,_,_,_},{_,_,_,_},{_,_},{_,_,_,_}";
  return {
      {load + ".x4.shared.b16", "{_,_,_,_},[_]", 4, 75, LoadMatrices<false>},
      {load + ".x4.trans.shared.b16", "{_,_,_,_},[_]", 4, 75, LoadMatrices<true>},
      {mma + ".m16n8k16.row.col.f32.f16.f16.f32", mma_shape, 4, 80,
       MultiplyMatrices<FromFloat16, 2>},
      {mma + ".m16n8k16.row.col.f32.bf16.bf16.f32", mma_shape, 4, 80,
       MultiplyMatrices<FromBfloat16, 2>},
      {mma + ".m16n8k8.row.col.f32.tf32.tf32.f32", mma_shape, 4, 80, MultiplyMatrices<FromTf32, 1>},
  };
}

}  // namespace cuda_emulator
