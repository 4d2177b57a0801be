#include <gtest/gtest.h>

#include "lower/lower.h"
#include "testing/vulkan_validation.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  tvm::lower::VerifyAfterEachPass(true);
  return RUN_ALL_TESTS();
}
