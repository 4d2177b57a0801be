#include <random>

#include "schedule/programs.h"
#include "support/text.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using te::Indices;

class Dice {
 public:
  explicit Dice(int seed) : engine_(seed) {}
  int Below(size_t limit) { return static_cast<int>(engine_() % limit); }
  template <typename T>
  T OneOf(const std::vector<T>& items) {
    return items[Below(items.size())];
  }

 private:
  std::mt19937 engine_;
};

/// Around the tile sizes 2, 3 and 4, and now and then empty.
Expr RandomExtent(Dice& dice, const std::string& name, Sizes& sizes) {
  sizes[name] = dice.Below(16) == 0 ? 0 : dice.OneOf<int>({1, 2, 3, 4, 5, 6, 7, 8});
  return dice.Below(4) == 0 ? Expr(Var::Size(name)) : Expr(sizes[name]);
}

/// Stages of shape [m, n], each of which reads the one before it and any earlier one.
PrimFunc RandomPipeline(Dice& dice, Sizes& sizes) {
  Expr m = RandomExtent(dice, "m", sizes);
  Expr n = RandomExtent(dice, "n", sizes);
  Expr p = RandomExtent(dice, "p", sizes);
  te::DefinitionBuilder define;
  std::vector<Buffer> stages{define.Placeholder("A", kInt, {m, n})};
  Buffer weights = define.Placeholder("W", kInt, {p, n});
  for (int count = 1 + dice.Below(3); count > 0; --count) {
    std::string name(1, static_cast<char>('A' + stages.size()));
    Buffer x = stages.back();
    Buffer y = dice.OneOf(stages);
    int form = dice.Below(9);
    auto element = [&](const Indices& i) {
      switch (form) {
        case 0:
          return x(i) * 3 + te::LoadOr(x, {i[0] + 1, i[1] - 1}, IntConst(kInt, 7));
        case 1:
          return x({m - 1 - i[0], i[1]}) - y(i);
        case 2:
          return x({i[0] / 2, i[1]}) + y({i[0], CastTo(kIndexType, x(i)) % n});
        default:
          return x(i) * 2 - y(i) + CastTo(kInt, i[0]);
      }
    };
    auto term = [&](const Indices& i, const Indices& k) {
      if (form == 6) return x(i) * weights({k[0], i[1]});
      return te::LoadOr(x, {i[0] + k[1], k[0]}, IntConst(kInt, 1)) * weights({k[0], i[1]});
    };
    stages.push_back(form < 6    ? define.Compute(name, {m, n}, element)
                     : form == 6 ? define.Reduce(name, BinaryOp::kAdd, {m, n}, {p}, term)
                                 : define.Reduce(name, form == 7 ? BinaryOp::kAdd : BinaryOp::kMax,
                                                 {m, n}, {p, 2}, term));
  }
  std::vector<Buffer> outputs{stages.back()};
  if (stages.size() > 2 && dice.Below(5) == 0) outputs.push_back(stages[1]);
  return te::CreatePrimFunc(define.Finish(outputs));
}

/// Blocks that update two buffers in place from their neighbours, where few steps are legal.
PrimFunc RandomUpdates(Dice& dice) {
  std::vector<Buffer> buffers{Buffer("X", kInt, {8, 8}), Buffer("Y", kInt, {8, 8})};
  auto block = [&](const std::string& name, const Expr& i, const Expr& j) {
    Var u("u");
    Var v("v");
    auto near = [&] {
      std::vector<Expr> indices{u + dice.OneOf<int>({0, 0, 1, 2}), v + dice.OneOf<int>({0, 0, 1})};
      if (dice.Below(6) == 0) std::swap(indices[0], indices[1]);
      if (dice.Below(8) == 0) indices[0] = (u + v) / 2;
      return indices;
    };
    Expr value = dice.OneOf(buffers)(near()) * 3;
    value = value + dice.OneOf(buffers)(near());
    return Block{{},
                 name,
                 {{u, 6, IterKind::kSpatial, i}, {v, 5, IterKind::kSpatial, j}},
                 BoolConst(true),
                 {},
                 Store{{}, dice.OneOf(buffers), near(), value}};
  };
  int sharing = dice.Below(4);
  Builder code;
  code.Serial("i", 6, [&](Expr i) {
    code.Serial("j", 5, [&](Expr j) {
      code.Append(block("P", i, j));
      if (sharing == 0) code.Append(block("Q", i, j));
    });
    if (sharing == 1) code.Serial("j", 5, [&](Expr j) { code.Append(block("Q", i, j)); });
  });
  if (sharing == 2) {
    code.Nest("i", {6, 5}, [&](const Indices& i) { code.Append(block("Q", i[0], i[1])); });
  }
  return PrimFuncNode{{buffers[0], buffers[1]}, code.Finish()};
}

/// Where a step applies: a block with its loops, one of those, and a loop of any block.
struct Site {
  BlockRef block;
  std::vector<LoopRef> loops;
  size_t index;
  LoopRef other;

  const LoopRef& loop() const { return loops[index]; }
};

Scope RandomScope(Dice& dice) { return dice.OneOf<Scope>({Scope::kLocal, Scope::kShared}); }

using Primitive = std::function<void(PrimFunc&, const Site&, Dice&)>;

const std::map<std::string, Primitive> kPrimitives = {
    {"split",
     [](PrimFunc& func, const Site& site, Dice& dice) {
       std::vector<std::optional<Expr>> factors{std::nullopt};
       for (int count = 1 + dice.Below(5) / 4; count > 0; --count) {
         factors.insert(dice.Below(4) == 0 ? factors.begin() : factors.end(), 1 + dice.Below(4));
       }
       Split(func, site.loop(), factors);
     }},
    {"fuse",
     [](PrimFunc& func, const Site& site, Dice& dice) {
       size_t end = std::min(site.loops.size(), site.index + 2 + dice.Below(2));
       Fuse(func, {&site.loop(), site.loops.data() + end});
     }},
    {"reorder",
     [](PrimFunc& func, const Site& site, Dice& dice) {
       std::vector<LoopRef> order;
       for (size_t index = site.index; index < site.loops.size() && order.size() < 4; ++index) {
         order.insert(order.begin() + dice.Below(order.size() + 1), site.loops[index]);
       }
       Reorder(func, order);
     }},
    {"parallel", [](PrimFunc& func, const Site& site, Dice&) { Parallel(func, site.loop()); }},
    {"vectorize", [](PrimFunc& func, const Site& site, Dice&) { Vectorize(func, site.loop()); }},
    {"unroll", [](PrimFunc& func, const Site& site, Dice&) { Unroll(func, site.loops.back()); }},
    {"bind",
     [](PrimFunc& func, const Site& site, Dice& dice) {
       BindToAxis(func, site.loop(),
                  dice.OneOf<const char*>({"blockIdx.x", "blockIdx.y", "threadIdx.x", "threadIdx.x",
                                           "threadIdx.y", "vthread.x"}));
     }},
    {"cache_read",
     [](PrimFunc& func, const Site& site, Dice& dice) {
       CacheRead(func, site.block, dice.Below(2), RandomScope(dice));
     }},
    {"cache_write", [](PrimFunc& func, const Site& site,
                       Dice& dice) { CacheWrite(func, site.block, 0, RandomScope(dice)); }},
    {"compute_at", [](PrimFunc& func, const Site& site,
                      Dice& dice) { ComputeAt(func, site.block, site.other, dice.Below(2)); }},
    {"reverse_compute_at",
     [](PrimFunc& func, const Site& site, Dice& dice) {
       ReverseComputeAt(func, site.block, site.other, dice.Below(2));
     }},
    {"compute_inline",
     [](PrimFunc& func, const Site& site, Dice&) { ComputeInline(func, site.block); }},
    {"reverse_compute_inline",
     [](PrimFunc& func, const Site& site, Dice&) { ReverseComputeInline(func, site.block); }},
    {"decompose_reduction", [](PrimFunc& func, const Site& site,
                               Dice&) { DecomposeReduction(func, site.block, site.loop()); }},
    {"rfactor", [](PrimFunc& func, const Site& site,
                   Dice& dice) { RFactor(func, site.loop(), dice.Below(4) - 1); }},
};

std::optional<Site> RandomSite(const PrimFunc& func, Dice& dice) {
  std::vector<BlockRef> blocks;
  VisitStmts(func->body, [&](const Stmt& stmt) {
    if (stmt.As<Block>()) blocks.push_back(stmt.As<Block>()->name);
  });
  BlockRef block = dice.OneOf(blocks);
  std::vector<LoopRef> loops = GetLoops(func, block);
  std::vector<LoopRef> others = GetLoops(func, dice.OneOf(blocks));
  if (loops.empty() || others.empty()) return std::nullopt;
  return Site{block, loops, static_cast<size_t>(dice.Below(loops.size())), dice.OneOf(others)};
}

/// Splits make the other steps hard, and moves are seldom legal at a random site.
std::vector<std::string> Deck() {
  std::vector<std::string> deck{"split", "split", "reorder", "fuse"};
  deck.insert(deck.end(), 4, "compute_at");
  deck.insert(deck.end(), 4, "reverse_compute_at");
  deck.insert(deck.end(), 3, "rfactor");
  deck.insert(deck.end(), 2, "reverse_compute_inline");
  deck.insert(deck.end(), 1, "decompose_reduction");
  for (const auto& [name, primitive] : kPrimitives) deck.push_back(name);
  return deck;
}

// --gtest_random_seed=N runs another set of schedules.
TEST(RandomSchedule, KeepsResults) {
  constexpr int kSchedules = 300;
  const std::vector<std::string> deck = Deck();
  std::map<std::string, int> accepted;
  std::map<std::string, int> refused;
  for (int round = 0; round < kSchedules; ++round) {
    int seed = GTEST_FLAG_GET(random_seed) * kSchedules + round;
    Dice dice(seed);
    Sizes sizes;
    const PrimFunc before = seed % 5 == 0 ? RandomUpdates(dice) : RandomPipeline(dice, sizes);
    PrimFunc func = before;
    std::vector<std::string> steps;
    for (int tries = 6 + dice.Below(28); tries > 0 && steps.size() < 9; --tries) {
      std::string name = dice.OneOf(deck);
      std::optional<Site> site = RandomSite(func, dice);
      if (!site) continue;
      PrimFunc previous = func;
      try {
        kPrimitives.at(name)(func, *site, dice);
        ++accepted[name];
        steps.push_back(Text(name, " at ", site->block, ", ", site->loop(), ", ", site->other));
      } catch (const ScheduleError&) {
        ++refused[name];
        ASSERT_TRUE(func.same_as(previous)) << "a refused " << name << " changed the function";
      }
    }
    ASSERT_TRUE(SameResults(before, func, sizes)) << "seed " << seed << ": " << Join(steps, "; ");
  }
  for (const auto& [name, primitive] : kPrimitives) {
    EXPECT_GE(accepted[name], 10) << name;
    EXPECT_GE(refused[name], 1) << name;
  }
}

}  // namespace
}  // namespace tvm::schedule
