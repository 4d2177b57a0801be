#pragma once

#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

// The base of every IR. A node is a plain struct that names itself and lists its fields once:
//
//   struct While : StmtNode {
//     Expr condition;
//     Stmt body;
//     static constexpr auto kName = "While";
//     static constexpr auto Fields() {
//       return std::tuple{Field{"condition", &While::condition}, Field{"body", &While::body}};
//     }
//   };
//
// Traversal, equality, hashing and Python's node classes are all derived from that list.

namespace tvm::ir {

template <typename Owner, typename T>
struct Field {
  const char* name;
  T Owner::*member;
};

template <typename Owner, typename T>
Field(const char*, T Owner::*) -> Field<Owner, T>;

template <typename T>
concept HasFields = requires {
  T::Fields();
};

/// Calls `visit(name, value)` for each field of `node`, in order.
template <typename Node, typename Visitor>
void ForEachField(Node& node, Visitor&& visit) {
  std::apply([&](auto... field) { (visit(field.name, node.*field.member), ...); },
             std::remove_const_t<Node>::Fields());
}

/// A shared reference to an immutable node of one of a closed set of kinds, or to nothing.
template <typename Base, typename... Kinds>
class Handle {
 public:
  using KindList = std::tuple<Kinds...>;

  Handle() = default;
  Handle(const Handle&) = default;
  Handle(Handle&&) noexcept = default;
  /// By value, since `other` may be a field of the node that this handle is about to release.
  Handle& operator=(Handle other) noexcept {
    node_.swap(other.node_);
    kind_ = other.kind_;
    return *this;
  }

  template <typename Kind>
  requires(std::is_same_v<Kind, Kinds> || ...) Handle(Kind node)  // NOLINT: a node is its handle
      : node_(std::make_shared<const Kind>(std::move(node))), kind_(IndexOf<Kind>()) {}

  bool defined() const { return node_ != nullptr; }
  int kind() const { return kind_; }
  const Base* get() const { return node_.get(); }
  bool same_as(const Handle& other) const { return node_ == other.node_; }

  /// If false, a walk can reach this node by one path only, and need not remember it.
  bool shared() const { return node_.use_count() > 1; }

  /// The node if it is a `Kind`, or else null.
  template <typename Kind>
  const Kind* As() const {
    return kind_ == IndexOf<Kind>() ? static_cast<const Kind*>(get()) : nullptr;
  }

  /// Calls `visit` with the node as its own kind.
  template <typename Visitor>
  decltype(auto) Visit(Visitor&& visit) const {
    using Result = decltype(visit(std::declval<const std::tuple_element_t<0, KindList>&>()));
    static constexpr Result (*kCases[])(const Base&,
                                        Visitor&) = {[](const Base& node, Visitor& f) -> Result {
      return f(static_cast<const Kinds&>(node));
    }...};
    return kCases[kind_](*node_, visit);
  }

 private:
  template <typename Kind>
  static constexpr int IndexOf() {
    static_assert((std::is_same_v<Kind, Kinds> || ...), "not a kind of this handle");
    int index = 0;
    static_cast<void>(((std::is_same_v<Kind, Kinds> || (++index, false)) || ...));
    return index;
  }

  std::shared_ptr<const Base> node_;
  int kind_ = -1;
};

/// Hashes and compares handles by the object that they refer to.
struct ByIdentity {
  template <typename H>
  size_t operator()(const H& handle) const {
    return std::hash<const void*>()(handle.get());
  }
  template <typename H>
  bool operator()(const H& a, const H& b) const {
    return a.get() == b.get();
  }
};

}  // namespace tvm::ir
