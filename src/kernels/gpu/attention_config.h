#pragma once

#include <optional>

#include "kernels/gpu/softmax_product.h"

namespace tvm::kernels::gpu {

struct AttentionConfig {
  int64_t queries;  ///< In one block.
  int64_t keys;     ///< In one step.
  int64_t depth;    ///< The whole of it, padded to suit the products.
  int64_t width;    ///< Likewise.
  Tiling scores;
  Tiling output;
  /// If so, the weights stay in registers between the two products.
  bool on_tensor_cores;
};

/// The largest tiles that still give every compute unit work. There are none if the depth or the
/// width is symbolic, or too large for shared memory and registers.
std::optional<AttentionConfig> ChooseAttentionConfig(const SoftmaxProduct& attention,
                                                     const target::GpuFacts& gpu);

/// The next keys and values arrive while the present ones are in use.
inline constexpr int64_t kAttentionStages = 2;

}  // namespace tvm::kernels::gpu
