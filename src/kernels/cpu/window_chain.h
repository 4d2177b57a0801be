#pragma once

#include <optional>
#include <vector>

#include "kernels/contraction.h"
#include "kernels/cpu/sliding_window.h"

namespace tvm::kernels::cpu {

/// A contraction that gives images, a window that slides over each of their channels, and perhaps a
/// contraction of each pixel after that. Examples are a convolution with its pooling, and a
/// depthwise convolution between two pointwise ones.
struct WindowChain {
  /// Its rows are `images`, `line` and `pixel`, and its columns are the channels.
  Contraction product;
  std::vector<te::Axis> images;
  te::Axis line;
  te::Axis pixel;

  /// The product as [images, line, pixel, channel], in a border of `fill`. It is never stored.
  tir::Buffer padded;
  int64_t lines_before = 0;
  int64_t pixels_before = 0;
  tir::Expr fill;

  /// Reads `padded`. Its lines are the images and then one more axis, whose value `i` reads
  /// `line_span` lines from `i * line_stride` on.
  SlidingWindow window;
  int64_t line_stride = 1;
  int64_t line_span = 1;

  /// Its rows are the window's lines and positions. If there is one, the window's output is a local
  /// buffer for one line, as [position, channel], which it reads.
  std::optional<Contraction> projection;
};

/// For a computation over storage.
std::optional<WindowChain> MatchWindowChain(const Computation& computation,
                                            const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
