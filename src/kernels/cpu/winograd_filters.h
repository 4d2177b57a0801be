#pragma once

#include <vector>

#include "kernels/cpu/winograd_config.h"
#include "kernels/draft.h"
#include "kernels/winograd_transform.h"

namespace tvm::kernels::cpu {

/// A convolution's filters, transformed in float64 and packed in panels as a register tile reads
/// them. One step of a sum takes a word: a float32 channel, or two channels of int16.
class WinogradFilters {
 public:
  /// Asks `draft` for them, as [batch, panel, factor, factor, word, column].
  WinogradFilters(const Computation& computation, const Convolution3x3& convolution,
                  const WinogradTransform& transform, int width, Draft& draft);

  const tir::Expr& panels() const { return panels_; }
  int channels_per_word() const { return channels_per_word_; }
  /// The steps of the sum over the channels.
  const te::Axis& word() const { return word_; }
  /// What one step takes of an operand that depends on the channel.
  tir::Expr WordOf(const tir::Expr& operand) const;

  /// `factor` counts through a transformed filter row by row, and on into the next panel.
  tir::Expr At(std::vector<tir::Expr> batch, const tir::Expr& panel, const tir::Expr& factor,
               const tir::Expr& word, const tir::Expr& column) const;

 private:
  const Convolution3x3& convolution_;
  int channels_per_word_;
  te::Axis word_;
  tir::Expr panels_;
  Prepared packed_;
};

}  // namespace tvm::kernels::cpu
