// Pooling over boxes that come from data. Each takes x[batch, channel, height, width], the boxes
// as rows of (left, top, right, bottom) in the pixels of x, and the image that each box is in. The
// result is [box, channel, bins...], for the attribute bins (Ints, two), in the type of the boxes.
//
//   roi_align     (x, boxes, images)    Averages bilinear samples. samples: how many along each
//                                       side of a bin, or 0 for one in each pixel; least_side:
//                                       double; maximum: flag, for the greatest weighted corner
//   max_roi_pool  (x, boxes, images)    The boxes are whole numbers, and include their last pixels.
//                                       An empty bin gives 0

#include <array>

#include "ops/families.h"
#include "ops/procedures.h"

namespace tvm::ops {
namespace {

/// This many channels share the arithmetic that finds a sample, and their totals fit in registers.
constexpr int64_t kChannelsPerTask = 16;
/// Bounds the time that a wild box can take: a bin may be this many times as long as the image.
constexpr int64_t kLongestBin = 64;

Expr Floor(const Expr& x) { return tir::MakeCall(tir::Intrinsic::kFloor, {x}); }
Expr Ceil(const Expr& x) { return tir::MakeCall(tir::Intrinsic::kCeil, {x}); }
Expr AsIndex(const Expr& x) { return tir::CastTo(tir::kIndexType, x); }

/// A box and one of its bins, along the height or the width.
struct Side {
  Expr start;
  Expr end;
  Expr bin;
  Expr bins;
  Expr pixels;
};

/// One bin of one box, for a block of channels.
struct Task {
  /// Sets each channel's total to `update` of it and of the channel's index.
  void Update(const std::function<Expr(Expr total, Expr channel)>& update) const {
    code.Serial("lane", channels, [&](const Expr& lane) {
      code.Store(totals, {lane}, update(totals({lane}), first_channel + lane));
    });
  }
  void Fill(const Expr& value) const {
    Update([&](const Expr&, const Expr&) { return value; });
  }
  Expr Real(const Expr& value) const { return tir::CastTo(totals->dtype, value); }
  Expr Pixel(const Expr& channel, const Expr& row, const Expr& column) const {
    return Real(x({image, channel, row, column}));
  }

  tir::Builder& code;
  Tensor x;
  Tensor totals;
  Expr image;
  Expr first_channel;
  Expr channels;
  std::array<Side, 2> sides;
};

template <void (*kPool)(const Operands&, const Task&)>
Procedure PoolBoxes(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Tensor& boxes = operands.input(1);
  const Tensor& images = operands.input(2);
  const Ints& bins = operands.attributes.Get<Ints>("bins");
  ExpectFloating(boxes);
  ExpectLength("the shape of a box's bins", bins.size(), 2);
  if (bins[0] < 1 || bins[1] < 1) throw InvalidInput("it cannot have ", ListText(bins), " bins");
  const Expr fits = RankOf(x) == 4 && RankOf(boxes) == 2 && RankOf(images) == 1
                        ? tir::Equal(boxes->shape[1], 4) &&
                              tir::Equal(boxes->shape[0], images->shape[0]) && x->shape[2] > 0 &&
                              x->shape[3] > 0
                        : tir::BoolConst(false);
  RequireOfShapes(operands, fits,
                  "the images [], boxes [] and batch indices [] do not fit together",
                  {x->shape, boxes->shape, images->shape});

  const Expr& channels = x->shape[1];
  const Tensor result("pooled", boxes->dtype, {boxes->shape[0], channels, bins[0], bins[1]});
  const Shape tasks = Replaced(result->shape, 1, tir::CeilDiv(channels, kChannelsPerTask));
  tir::Builder code;
  code.Parallel("task", tir::Product(tasks), [&](const Expr& number) {
    Indices i = tir::Unflatten(number, tasks);
    for (Expr& index : i) index = code.Bind("index", index);
    const Expr image = code.Bind("image", AsIndex(images({i[0]})));
    code.Assert(image >= 0 && image < x->shape[0], "a box is in image {}, but the batch has {}",
                {image, x->shape[0]});
    const auto side = [&](int axis) {
      return Side{boxes({i[0], 1 - axis}), boxes({i[0], 3 - axis}),
                  tir::CastTo(boxes->dtype, i[2 + axis]),
                  tir::Const(boxes->dtype, static_cast<double>(bins[axis])), x->shape[2 + axis]};
    };
    const Expr first = i[1] * kChannelsPerTask;
    const Tensor totals = code.Allocate("totals", boxes->dtype, {kChannelsPerTask});
    const Expr count = tir::Min(channels - first, kChannelsPerTask);
    kPool(operands, {code, x, totals, image, first, count, {side(0), side(1)}});
    code.Serial("lane", count, [&](const Expr& lane) {
      code.Store(result, Replaced(i, 1, first + lane), totals({lane}));
    });
  });
  return FinishProcedure({x, boxes, images}, {result}, code);
}

/// The two pixels around a sample. A sample more than a pixel outside the image has no weights.
struct Neighbours {
  std::array<Expr, 2> pixels;
  std::array<Expr, 2> weights;
};

Neighbours NeighboursOf(const Task& task, const Expr& sample, const Expr& pixels) {
  tir::Builder& code = task.code;
  const Expr place = code.Bind("place", sample);
  const Expr zero = Like(place, 0);
  const Expr is_near = code.Bind("is_near", place >= Like(place, -1) && place <= task.Real(pixels));
  const Expr clamped = code.Bind("clamped", tir::Min(tir::Max(place, zero), task.Real(pixels - 1)));
  const Expr low = code.Bind("low", tir::Max(tir::Min(AsIndex(clamped), pixels - 1), 0));
  const Expr fraction = clamped - task.Real(low);
  return {{low, code.Bind("high", tir::Min(low + 1, pixels - 1))},
          {code.Bind("weight", tir::MakeSelect(is_near, Like(place, 1) - fraction, zero)),
           code.Bind("weight", tir::MakeSelect(is_near, fraction, zero))}};
}

void Align(const Operands& operands, const Task& task) {
  tir::Builder& code = task.code;
  const int64_t samples = operands.attributes.Get<int64_t>("samples");
  const bool maximum = Flag(operands, "maximum");
  const Expr zero = task.Real(0);
  std::array<Expr, 2> lengths;
  std::array<Expr, 2> counts;
  for (int axis = 0; axis < 2; ++axis) {
    const Side& side = task.sides[axis];
    const Expr least = Like(zero, operands.attributes.Get<double>("least_side"));
    lengths[axis] = code.Bind("length", tir::Max(side.end - side.start, least) / side.bins);
    counts[axis] = samples;
    if (samples > 0) continue;
    counts[axis] = code.Bind("count", tir::Max(AsIndex(Ceil(lengths[axis])), 0));
    code.Assert(counts[axis] <= kLongestBin * side.pixels,
                "a bin of a box spans {} pixels, but the image has only {}",
                {counts[axis], side.pixels});
  }
  const auto neighbours = [&](int axis, const Expr& sample) {
    const Side& side = task.sides[axis];
    const Expr within =
        (task.Real(sample) + Like(zero, 0.5)) * lengths[axis] / task.Real(counts[axis]);
    return NeighboursOf(task, side.start + side.bin * lengths[axis] + within, side.pixels);
  };

  const Expr count = counts[0] * counts[1];
  task.Fill(maximum ? tir::MakeSelect(count > 0, tir::Lowest(zero.dtype()), zero) : zero);
  code.Serial("down", counts[0], [&](const Expr& down) {
    const Neighbours rows = neighbours(0, down);
    code.Serial("across", counts[1], [&](const Expr& across) {
      const Neighbours columns = neighbours(1, across);
      task.Update([&](Expr total, const Expr& channel) {
        for (int row = 0; row < 2; ++row) {
          for (int column = 0; column < 2; ++column) {
            const Expr corner = rows.weights[row] * columns.weights[column] *
                                task.Pixel(channel, rows.pixels[row], columns.pixels[column]);
            total = maximum ? tir::Max(total, corner) : total + corner;
          }
        }
        return total;
      });
    });
  });
  if (maximum) return;
  task.Update(
      [&](const Expr& total, const Expr&) { return total / task.Real(tir::Max(count, 1)); });
}

void MaxPool(const Operands&, const Task& task) {
  tir::Builder& code = task.code;
  const Expr one = task.Real(1);
  std::array<Expr, 2> firsts;
  std::array<Expr, 2> counts;
  for (int axis = 0; axis < 2; ++axis) {
    const Side& side = task.sides[axis];
    const Expr length = code.Bind("length", tir::Max(side.end - side.start + one, one) / side.bins);
    const auto pixel = [&](const Expr& offset) {
      return tir::Min(tir::Max(AsIndex(side.start + offset), 0), side.pixels);
    };
    firsts[axis] = code.Bind("first", pixel(Floor(side.bin * length)));
    counts[axis] = code.Bind("count", pixel(Ceil((side.bin + one) * length)) - firsts[axis]);
  }
  task.Fill(
      tir::MakeSelect(counts[0] > 0 && counts[1] > 0, tir::Lowest(one.dtype()), Like(one, 0)));
  code.Nest("pixel", {counts[0], counts[1]}, [&](const Indices& at) {
    task.Update([&](const Expr& total, const Expr& channel) {
      return tir::Max(total, task.Pixel(channel, firsts[0] + at[0], firsts[1] + at[1]));
    });
  });
}

}  // namespace

std::vector<Operator> RegionOperators() {
  return {
      {.name = "roi_align", .procedure = PoolBoxes<Align>},
      {.name = "max_roi_pool", .procedure = PoolBoxes<MaxPool>},
  };
}

}  // namespace tvm::ops
