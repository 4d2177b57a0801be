#include "schedule/random_programs.h"

#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::schedule {

using namespace tir;
using te::Indices;

namespace {

/// Around the tile sizes 2, 3 and 4, and now and then empty.
Expr RandomExtent(Dice& dice, const std::string& name, Sizes& sizes) {
  sizes[name] = dice.Below(16) == 0 ? 0 : dice.OneOf<int>({1, 2, 3, 4, 5, 6, 7, 8});
  return dice.Below(4) == 0 ? Expr(Var::Size(name)) : Expr(sizes[name]);
}

}  // namespace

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
        case 3:
          return te::LoadOr(x, {i[0] - 1, i[1] + 1}, IntConst(kInt, 5));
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

}  // namespace tvm::schedule
