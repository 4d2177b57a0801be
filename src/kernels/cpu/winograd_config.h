#pragma once

#include <array>
#include <optional>

#include "kernels/contraction.h"
#include "kernels/cpu/tile.h"

namespace tvm::kernels::cpu {

/// A contraction that slides constant 3x3 filters by one step over contiguous channels. Its left
/// operand is a load of float32 or int16, and its batch is the groups.
struct Convolution3x3 {
  Contraction contraction;
  std::vector<te::Axis> images;  ///< The rows that do not slide.
  std::array<te::Axis, 2> positions;
  std::array<te::Axis, 2> taps;
  te::Axis channel;
  int largest_side = 4;
  /// How many steps of its position one step of each tap makes. A patch takes every such pixel.
  std::array<int64_t, 2> dilations{1, 1};

  /// How many patches of `side` outputs cover one of `positions`.
  tir::Expr PatchesAlong(size_t axis, int side) const;
  bool in_integers() const { return contraction.total.dtype().is_integer(); }
};

/// For a contraction over storage.
std::optional<Convolution3x3> MatchConvolution3x3(const Computation& computation,
                                                  const Contraction& contraction);

struct PatchesPerTask {
  tir::Expr count{};
  int64_t most = 0;
};

/// How the images are cut into patches, and those are divided among tasks.
struct Patching {
  int side;  ///< Of a patch of outputs: 2 or 4.
  // These follow the sizes at run time, where those are symbolic.
  /// Whether all patches are transformed first, so that tasks can divide the filters among them.
  /// Otherwise each task transforms its own patches, which then stay in its cache.
  tir::Expr shares_patches{};
  PatchesPerTask shared{};
  PatchesPerTask own{};
};

struct WinogradConfig {
  TileShape tile;
  Patching usual;  ///< The filters are transformed for its side.
  /// A few images wait for the filters, of which smaller patches read less than half. So a
  /// symbolic number of images that is below `fewest_usual_images` takes these.
  std::optional<Patching> smaller{};
  int fewest_usual_images = 0;
};

/// Nothing, if direct convolution is about as fast.
std::optional<WinogradConfig> ChooseWinogradConfig(const Convolution3x3& convolution,
                                                   const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
