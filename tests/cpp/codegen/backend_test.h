#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "target/options.h"
#include "testing/compiled.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::codegen {

inline constexpr DataType kFloat32 = DataType::Float(32);

/// A test that runs on each back end, and on a CPU with no optional feature.
class BackendTest : public ::testing::TestWithParam<const char*> {
 protected:
  static target::Target Target() { return target::Parse(GetParam()); }
};

inline constexpr std::array kBackends{"llvm", "llvm -mcpu=generic", "c"};

inline auto Backends() { return ::testing::ValuesIn(kBackends); }

/// The message of the error that `action` throws.
template <typename Action>
std::string ErrorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

template <typename T>
tir::ArrayArgument Array(std::vector<T>& elements) {
  return {elements.data(), {static_cast<int64_t>(elements.size())}};
}

/// `body(i)` for each i below `count`, which `lanes` divides, in vectors of that many lanes.
inline void InVectors(tir::Builder& code, const tir::Expr& count, int lanes,
                      const tir::Builder::LoopBody& body) {
  code.Serial("outer", count / lanes, [&](const tir::Expr& outer) {
    code.Vectorized("lane", lanes, [&](const tir::Expr& lane) { body(outer * lanes + lane); });
  });
}

}  // namespace tvm::codegen
