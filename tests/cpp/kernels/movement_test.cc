#include "kernel_fixture.h"
#include "tir/op.h"

namespace tvm::kernels {
namespace {

/// Writes layers over images, whose channels are fixed.
class Layers : public KernelCase {
 public:
  static int64_t Channels(const Value& x) { return *tir::AsInt(x.shape()[1]); }

  Value Pointwise(const Value& x, int64_t filters) {
    return Conv(x, Weight({filters, Channels(x), 1, 1}), 1, 0);
  }
  Value Padded(const Value& x, int64_t filters) {
    return Conv(x, Weight({filters, Channels(x), 3, 3}), 1, 1);
  }
  Value Depthwise(const Value& x) {
    return Conv(x, Weight({Channels(x), 1, 3, 3}), 1, 1, Channels(x));
  }
  Value Concat(const std::vector<Value>& pieces, int64_t axis = 1) {
    return Emit("concat", pieces, {{"axis", axis}});
  }
  Value Cut(const Value& x, const tir::Expr& begin, const tir::Expr& extent, int axis = 1) {
    Exprs begins(x.rank(), 0);
    Exprs extents = x.shape();
    begins[axis] = begin;
    extents[axis] = extent;
    return Emit("slice", {x},
                {{"begins", begins}, {"extents", extents}, {"steps", Exprs(x.rank(), 1)}});
  }
  Value Roll(const Value& x, int64_t start, int axis) {
    return Concat({Cut(x, start, x.shape()[axis] - start, axis), Cut(x, 0, start, axis)}, axis);
  }
  Value Reshape(const Value& x, const Exprs& shape) {
    return Emit("reshape", {x}, {{"shape", shape}});
  }
  Value Regroup(const Value& x, const Exprs& split, const Ints& axes, const Exprs& shape) {
    return Reshape(Emit("transpose", {Reshape(x, split)}, {{"axes", axes}}), shape);
  }
  Value PixelShuffle(const Value& x, int64_t side) {
    const Exprs& s = x.shape();
    const int64_t channels = Channels(x) / (side * side);
    return Regroup(x, {s[0], channels, side, side, s[2], s[3]}, {0, 1, 4, 2, 5, 3},
                   {s[0], channels, s[2] * side, s[3] * side});
  }
  Value PadChannels(const Value& x) {
    return Emit("pad", {x},
                {{"pads", Exprs{0, 1, 0, 0, 0, 1, 0, 0}}, {"mode", std::string("constant")}});
  }
};

TEST(Concat, IsWrittenByItsProducers) {
  for (bool symbolic : {false, true}) {
    Layers c;
    Value x =
        c.Pointwise(c.Input({symbolic ? c.Symbol(2) : 2, 2, 3, symbolic ? c.Symbol(4) : 4}), 8);
    Value joined = c.Concat({c.Pointwise(x, 5), c.Pool("max_pool", x, 3, 1, 1), c.Pointwise(x, 9)});
    EXPECT_EQ(c.Check({c.Padded(joined, 2)}).find("injective"), std::string::npos);
  }
}

TEST(Concat, GrowsInPlace) {
  Layers c;
  std::vector<Value> features{c.Pointwise(c.Input({1, 2, 3, 3}), 8)};
  for (int i = 0; i < 3; ++i)
    features.push_back(c.Pointwise(c.Emit("relu", {c.Concat(features)}), 5));
  EXPECT_EQ(c.Check({c.Pointwise(c.Concat(features), 2)}),
            "sliding injective gemm injective gemm injective gemm gemm");
}

TEST(Concat, HoldsHalvesThatOthersReadWithBorders) {
  Layers c;
  Value x = c.Pointwise(c.Input({1, 2, 3, 3}), 10);
  Value first = c.Cut(x, 0, 5);
  Value second = c.Cut(x, 5, 5);
  Value residual = c.Emit("add", {c.Padded(second, 5), second});
  EXPECT_EQ(c.Check({c.Pointwise(c.Concat({first, second, residual}), 2)}), "gemm sliding gemm");
}

TEST(Concat, CopiesWhatNeedsStorageOfItsOwn) {
  Layers c;
  Value x = c.Input({1, 2, 2, 3});
  Value result = c.Pointwise(x, 9);
  Value twice = c.Pointwise(x, 9);
  EXPECT_EQ(c.Check({result, c.Concat({x, result, twice, twice})}),
            "gemm gemm injective injective injective view");
}

TEST(Concat, DoesNotShowAPieceItsNeighbourAsPadding) {
  Layers c;
  Value x = c.Input({1, 2, 2, 3});
  Value padded = c.Pointwise(x, 5);
  Value joined = c.Concat({c.Pointwise(x, 5), padded, c.Pointwise(x, 5)});
  EXPECT_EQ(c.Check({c.Pointwise(joined, 2), c.PadChannels(padded)}),
            "sliding sliding sliding injective gemm injective");
}

TEST(Concat, AgreesInRandomGraphs) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    auto below = [&](size_t limit) { return static_cast<int64_t>(random() % limit); };
    Layers c;
    std::vector<Value> values{c.Input(
        {seed % 4 == 0 ? c.Symbol(2) : 1 + below(2), 2, 2, seed % 3 == 0 ? c.Symbol(2) : 2})};
    // Recent values are favoured, so that most are used.
    auto pick = [&] { return values[std::max(below(values.size()), below(values.size()))]; };
    auto layer = [&](const Value& x) {
      const int64_t channels = Layers::Channels(x);
      const int64_t begin = below(channels);
      switch (channels > 12 ? below(2) : below(12)) {
        case 0:
          return c.Cut(x, begin, 1 + below(channels - begin));
        case 1:
        case 2:
          return c.Pointwise(x, 1 + below(9));
        case 3:
          return c.Padded(x, 4);
        case 4:
          return c.Depthwise(x);
        case 5:
          return c.Pool("max_pool", x, 3, 1, 1);
        case 6:
          return below(2) == 0 ? c.PadChannels(x) : c.Emit("tanh", {x});
        case 7: {
          const int axis = static_cast<int>(below(4));
          const Value doubled = c.Concat({x, c.Pointwise(x, channels)}, axis);
          return c.Cut(c.Depthwise(doubled), 1, x.shape()[axis], axis);
        }
        default: {
          std::vector<Value> pieces{x, c.Pointwise(pick(), 4 + below(3))};
          if (below(2) == 0) pieces.push_back(pick());
          std::rotate(pieces.begin(), pieces.begin() + below(2), pieces.end());
          return c.Concat(pieces);
        }
      }
    };
    for (int i = 0; i < 8; ++i) values.push_back(layer(pick()));
    c.Check({values.back(), c.Pointwise(pick(), 2), c.Concat({pick(), pick()})});
  }
}

TEST(Prologue, IsComputedInBlocksByATallProduct) {
  for (auto [side, channels] : {std::pair{20, 16}, {23, 17}, {-20, 19}}) {
    Layers c;
    const tir::Expr batch = side < 0 ? c.Symbol(2) : 1;
    Value x = c.Input({batch, channels, std::abs(side), std::abs(side)});
    x = c.Emit("multiply", {c.Emit("relu", {x}), c.Input({batch, channels, 1, 1})});
    EXPECT_EQ(c.Check({c.Pointwise(x, side == 20 ? 17 : 2)}), "gemm");
  }
}

TEST(Prologue, IsStoredIfItsReaderWouldRepeatIt) {
  Layers c;
  auto image = [&] { return c.Emit("relu", {c.Input({1, 8, 20, 20})}); };
  Value shared = image();
  EXPECT_EQ(c.Check({c.Conv(image(), c.Weight({2, 4, 1, 1}), 1, 0, 2), c.Pointwise(shared, 1),
                     c.Pointwise(shared, 2)})
                .substr(0, 19),
            "injective injective");
}

TEST(Slice, IsReadInPlaceByAWindow) {
  Layers c;
  Value x = c.Pointwise(c.Input({1, 2, 3, 3}), 13);
  EXPECT_EQ(c.Check({c.Padded(c.Cut(x, 3, 8), 2)}), "gemm sliding");
}

TEST(Slice, IsCopiedForAWindowThatPadsItsEnds) {
  Layers c;
  Value x = c.Pointwise(c.Input({1, 2, 4, 3}), 8);
  EXPECT_EQ(c.Check({c.Padded(c.Cut(x, 1, 2, 2), 2)}), "sliding injective sliding");
}

TEST(Roll, IsAChangeOfAddressAfterAReduction) {
  for (int64_t start : {1, 3}) {
    Layers c;
    Value x = c.Input({1, 4, 4, 9});
    Value rolled = c.Roll(c.Roll(c.Emit("softmax", {x}, {{"axis", int64_t{3}}}), start, 1), 2, 2);
    Value windows = c.Regroup(rolled, {2, 2, 2, 2, 9}, {0, 2, 1, 3, 4}, {4, 4, 9});
    Value product = c.Emit("matmul", {windows, c.Weight({9, 9})});
    Value image = c.Regroup(product, {2, 2, 2, 2, 9}, {0, 2, 1, 3, 4}, {1, 4, 4, 9});
    EXPECT_EQ(c.Check({c.Emit("add", {x, c.Roll(image, start, 2)})}), "rows gemm");
  }
}

TEST(Roll, IsNotMistakenForOtherCuts) {
  Layers c;
  Value x = c.Emit("softmax", {c.Input({c.Symbol(5), 5, 4})}, {{"axis", int64_t{2}}});
  Value other = c.Input(x.shape());
  c.Check({c.Concat({c.Cut(x, 2, 3), c.Cut(x, 0, 3)}), c.Concat({c.Cut(x, 2, 2), c.Cut(x, 0, 2)}),
           c.Concat({c.Cut(x, 2, 3), c.Cut(x, 1, 1)}), c.Concat({c.Cut(x, 0, 2), c.Cut(x, 3, 2)}),
           c.Concat({c.Cut(x, 2, 3), c.Cut(other, 0, 2)}), c.Roll(x, 2, 0),
           c.Concat({c.Cut(x, 1, 1), c.Cut(x, 2, 2)}),
           c.Concat({c.Cut(x, 0, 2, 2), c.Cut(x, 2, 2, 2)})});
}

TEST(Shuffle, InterleavesShortRuns) {
  for (int64_t length : {1, 7, 8, 9, 17, -11}) {
    for (int64_t streams : {2, 3, 4, 5, 16}) {
      Layers c;
      const tir::Expr n = length < 0 ? c.Symbol(-length) : length;
      Value x = c.Input({2, n * streams});
      Value column = c.Input({2, n, 1});
      EXPECT_EQ(c.Check({c.Regroup(x, {2, streams, n}, {0, 2, 1}, {2, n * streams}),
                         c.Emit("repeat", {c.Input({2, n})}, {{"repeats", Ints{2, streams}}}),
                         c.Concat({column, c.Input({2, n, 1}), column}, 2)}),
                length == 1 ? "view injective injective" : "injective injective injective");
    }
  }
}

TEST(Shuffle, OfPixelsIsAChangeOfAddressAfterAConvolution) {
  for (auto [side, channels] : {std::pair{2, 8}, {3, 5}, {2, 1}}) {
    Layers c;
    Value x = c.Pointwise(c.Input({1, 2, 2, 3}), channels * side * side);
    x = c.PixelShuffle(c.Emit("add", {x, c.Weight({Layers::Channels(x), 1, 1})}), side);
    EXPECT_EQ(c.Check({c.PixelShuffle(c.Padded(x, 4), 2)}),
              channels == 1 ? "sliding sliding" : "gemm sliding");
  }
}

}  // namespace
}  // namespace tvm::kernels
