#include "tir/equality.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <string_view>
#include <unordered_map>

#include "support/hash.h"
#include "tir/fields.h"

namespace tvm::tir {
namespace {

bool IsName(const char* field) { return std::string_view(field) == "name"; }

/// Text does not show a NaN's sign or payload, so neither counts.
uint64_t BitsOf(double value) { return std::isnan(value) ? ~0ULL : std::bit_cast<uint64_t>(value); }

class Comparer {
 public:
  bool Equal(const Expr& a, const Expr& b) {
    if (a.same_as(b) && forward_.empty() && !in_signature_) return true;
    if (a.kind() != b.kind()) return false;
    if (!a.defined()) return true;
    if (a.As<Variable>() != nullptr) {
      if (in_signature_ && !forward_.contains(a.get()) && !backward_.contains(b.get())) {
        return Equal(Var::From(a), Var::From(b));
      }
      return Correspond(a.get(), b.get());
    }
    // One difference ends the whole comparison, so a pair that was seen before was equal.
    if (MayRecur(a) && b.shared() && !seen_.insert({a.get(), b.get()}).second) return true;
    return EqualNodes(a, b);
  }

  bool Equal(const Stmt& a, const Stmt& b) {
    return a.kind() == b.kind() && (!a.defined() || EqualNodes(a, b));
  }

  bool Equal(const Var& a, const Var& b) { return EqualNodes(a, b) && Pair(a.get(), b.get()); }
  bool Equal(const Buffer& a, const Buffer& b) { return Correspond(a.get(), b.get()); }
  bool Equal(double a, double b) { return BitsOf(a) == BitsOf(b); }

  bool Equal(const Param& a, const Param& b) {
    if (a.index() != b.index()) return false;
    in_signature_ = true;
    const bool equal = std::holds_alternative<Var>(a)
                           ? Equal(Expr(std::get<Var>(a)), Expr(std::get<Var>(b)))
                           : Declare(std::get<Buffer>(a), std::get<Buffer>(b));
    in_signature_ = false;
    return equal;
  }

  template <typename T>
  bool Equal(const std::vector<T>& a, const std::vector<T>& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [&](const T& x, const T& y) { return Equal(x, y); });
  }

  template <typename T>
  bool Equal(const T& a, const T& b) {
    if constexpr (ir::HasFields<T>) {
      if constexpr (kDeclaresBuffer<T>) {
        if (!Declare(a.buffer, b.buffer)) return false;
      }
      return std::apply(
          [&](auto... field) {
            return ((IsName(field.name) || Equal(a.*field.member, b.*field.member)) && ...);
          },
          T::Fields());
    } else {
      return a == b;
    }
  }

 private:
  template <typename H>
  bool EqualNodes(const H& a, const H& b) {
    return a.Visit(
        [&]<typename Node>(const Node& node) { return Equal(node, *b.template As<Node>()); });
  }

  bool Declare(const Buffer& a, const Buffer& b) {
    return Equal(*a.get(), *b.get()) && Pair(a.get(), b.get());
  }

  bool Pair(const void* a, const void* b) {
    const bool a_is_new = forward_.insert_or_assign(a, b).second;
    const bool b_is_new = backward_.insert_or_assign(b, a).second;
    if (!a_is_new || !b_is_new) seen_.clear();
    return true;
  }

  bool Correspond(const void* a, const void* b) const {
    const auto partner = [](const auto& pairs, const void* object) {
      const auto found = pairs.find(object);
      return found != pairs.end() ? found->second : object;
    };
    return partner(forward_, a) == b && partner(backward_, b) == a;
  }

  std::unordered_map<const void*, const void*> forward_;
  std::unordered_map<const void*, const void*> backward_;
  std::set<std::pair<const void*, const void*>> seen_;
  bool in_signature_ = false;
};

/// A variable or buffer is hashed as its place in the order of first appearances.
class Hasher {
 public:
  uint64_t Hash(const Expr& expr) {
    if (expr.As<Variable>() != nullptr) return HashCombine(Number(expr.get()), HashNode(expr));
    if (!MayRecur(expr)) return HashNode(expr);
    if (const auto found = hashes_.find(expr.get()); found != hashes_.end()) return found->second;
    const uint64_t hash = HashNode(expr);
    return hashes_[expr.get()] = hash;
  }

  /// The variable of a `Let` may be bound in several places, which need not match one for one, so
  /// its place is left out.
  uint64_t Hash(const Let& let) {
    numbers_[let.var.get()] = 0;
    const uint64_t value = Hash(let.value);
    return HashCombine(value, Hash(let.body));
  }

  uint64_t Hash(const Stmt& stmt) { return HashNode(stmt); }
  uint64_t Hash(const std::string& text) { return HashBytes(text); }
  uint64_t Hash(double value) { return BitsOf(value); }
  uint64_t Hash(DataType dtype) { return dtype.code() | dtype.bits() << 8 | dtype.lanes() << 16; }
  uint64_t Hash(const Var& var) { return Hash(static_cast<const Expr&>(var)); }

  uint64_t Hash(const Buffer& buffer) {
    const bool is_new = !numbers_.contains(buffer.get());
    const uint64_t number = Number(buffer.get());
    if (is_new) hashes_[buffer.get()] = HashCombine(number, Hash(*buffer.get()));
    return hashes_[buffer.get()];
  }

  template <typename... Ts>
  uint64_t Hash(const std::variant<Ts...>& value) {
    return std::visit([&](const auto& held) { return Hash(held); }, value);
  }

  template <typename Key, typename Value>
  uint64_t Hash(const std::pair<Key, Value>& entry) {
    return HashCombine(Hash(entry.first), Hash(entry.second));
  }

  template <typename T>
  uint64_t Hash(const T& value) {
    uint64_t hash = 0;
    if constexpr (ir::HasFields<T>) {
      ir::ForEachField(value, [&](const char* name, const auto& field) {
        if (!IsName(name)) hash = HashCombine(hash, Hash(field));
      });
    } else if constexpr (std::is_scalar_v<T>) {
      hash = static_cast<uint64_t>(value);
    } else {
      for (const auto& item : value) hash = HashCombine(hash, Hash(item));
    }
    return hash;
  }

 private:
  template <typename H>
  uint64_t HashNode(const H& handle) {
    if (!handle.defined()) return 0;
    return HashCombine(handle.kind(), handle.Visit([&](const auto& node) { return Hash(node); }));
  }

  uint64_t Number(const void* object) {
    const auto [entry, is_new] = numbers_.try_emplace(object, count_ + 1);
    if (is_new) ++count_;
    return entry->second;
  }

  uint64_t count_ = 0;
  std::unordered_map<const void*, uint64_t> numbers_;
  std::unordered_map<const void*, uint64_t> hashes_;
};

}  // namespace

bool StructuralEqual(const Expr& a, const Expr& b) { return Comparer().Equal(a, b); }

bool StructuralEqual(const std::vector<Expr>& a, const std::vector<Expr>& b) {
  return Comparer().Equal(a, b);
}

bool StructuralEqual(const Stmt& a, const Stmt& b) { return Comparer().Equal(a, b); }

bool StructuralEqual(const PrimFunc& a, const PrimFunc& b) {
  return a.same_as(b) || (a.defined() && b.defined() && Comparer().Equal(*a.get(), *b.get()));
}

uint64_t StructuralHash(const Expr& expr) { return Hasher().Hash(expr); }

uint64_t StructuralHash(const Stmt& stmt) { return Hasher().Hash(stmt); }

uint64_t StructuralHash(const PrimFunc& func) { return Hasher().Hash(*func.get()); }

}  // namespace tvm::tir
