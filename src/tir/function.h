#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "tir/stmt.h"

namespace tvm::tir {

using Param = std::variant<Buffer, Var>;
using FunctionAttribute = std::variant<int64_t, std::string>;

/// With the value 1, promises that no buffer that the function writes overlaps another.
inline constexpr auto kNoAlias = "tir.noalias";
/// With the value 1, says that the function and its buffers are the host's, whatever the target.
inline constexpr auto kIsHostFunction = "tir.is_host_func";

struct PrimFuncNode {
  std::vector<Param> params;  ///< A variable that first appears as a dimension is bound by it.
  Stmt body;
  std::map<std::string, FunctionAttribute> attrs{};

  static constexpr auto kName = "PrimFunc";
  static constexpr auto Fields() {
    return std::tuple{Field{"params", &PrimFuncNode::params}, Field{"body", &PrimFuncNode::body},
                      Field{"attrs", &PrimFuncNode::attrs}};
  }
};

/// A function of the loop IR. It returns nothing, and writes into buffers that the caller passes.
class PrimFunc : public ir::Handle<PrimFuncNode, PrimFuncNode> {
 public:
  using Handle::Handle;
  const PrimFuncNode* operator->() const { return get(); }

  PrimFunc WithBody(Stmt body) const {
    return PrimFuncNode{get()->params, std::move(body), get()->attrs};
  }
};

std::ostream& operator<<(std::ostream& stream, const PrimFunc& func);

}  // namespace tvm::tir
