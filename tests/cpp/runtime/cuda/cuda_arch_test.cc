#include "runtime/cuda/cuda_arch.h"

#include "../fixtures.h"

namespace tvm::runtime {
namespace {

std::string Choose(const std::string& code, const std::string& gpu) {
  return ChooseCudaImage({"cubin", "ptx"}, code, gpu);
}

// As "Binary Compatibility" and "PTX Compatibility" in the CUDA programming guide.
TEST(CudaArch, ACubinServesItsOwnGenerationAndPtxLaterOnes) {
  EXPECT_EQ(Choose("sm_80", "sm_80"), "cubin");
  EXPECT_EQ(Choose("sm_80", "sm_89"), "cubin");
  EXPECT_EQ(Choose("sm_90a", "sm_90"), "cubin");
  EXPECT_EQ(Choose("sm_100f", "sm_103"), "cubin");
  EXPECT_EQ(Choose("sm_80", "sm_90"), "ptx");
  EXPECT_EQ(Choose("sm_90", "sm_120"), "ptx");
}

TEST(CudaArch, NothingServesAnEarlierGpuOrOneOutsideASuffix) {
  EXPECT_THAT([] { Choose("sm_86", "sm_80"); }, FailsWith("\"cuda -arch=sm_80\""));
  EXPECT_THAT([] { Choose("sm_100", "sm_90"); }, FailsWith("compiled for sm_100"));
  EXPECT_THAT([] { Choose("sm_90a", "sm_100"); }, FailsWith("compiled for sm_90a"));
  EXPECT_THAT([] { Choose("gfx942", "sm_90"); }, FailsWith("not a CUDA architecture"));
}

}  // namespace
}  // namespace tvm::runtime
