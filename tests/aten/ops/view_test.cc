#include <algorithm>

#include "taper/tests/aten/ops/expectations.h"

namespace expectations {
namespace {

constexpr int64_t kBig = int64_t{1} << 32;

/// Whether some strides reach `addresses`, in row-major order, with these sizes.
bool has_strides(const Doubles& addresses, const Longs& sizes) {
  size_t inner = 1;
  for (auto size = sizes.rbegin(); size != sizes.rend(); inner *= *size++) {
    for (size_t i = 0; i < addresses.size(); ++i) {
      if (i / inner % *size == 0) continue;
      if (addresses[i] - addresses[i - inner] != addresses[inner] - addresses[0]) return false;
    }
  }
  return true;
}

TEST(ViewOps, ReshapeCopiesExactlyWhenNoStridesWouldDo) {
  const Tensor storage = counting({4, 6, 4});
  const Tensor sources[] = {storage.slice(0, 0, 4, 2).slice(1, 0, 3), storage.slice(2, 1, 2),
                            storage.slice(0, 0, 2).slice(2, 0, 4, 2),
                            storage[0][0].expand({2, 3, 4}), storage[1].view({2, 3, 4})};
  const Longs shapes[] = {{24},      {2, 12},   {12, 2},      {6, 4},      {4, 6},
                          {3, 2, 4}, {2, 3, 4}, {4, 1, 3, 2}, {2, 2, 2, 3}};
  for (const Tensor& source : sources) {
    Longs order = {0, 1, 2};
    do {
      const Tensor input = source.permute(order);
      for (const Longs& shape : shapes) {
        const Tensor reshaped = input.reshape(shape);
        EXPECT_EQ(elements(reshaped), elements(input));
        EXPECT_EQ(reshaped.is_alias_of(storage), has_strides(elements(input), shape))
            << input.sizes() << input.strides() << " to " << reshaped.sizes();
      }
    } while (std::ranges::next_permutation(order).found);
  }
}

TEST(ViewOps, CopyMadeByReshapeIsNoView) {
  const Tensor x = counting({2, 3}).requires_grad_();
  const Tensor copy = x.t().reshape({6});
  EXPECT_FALSE(copy.is_view());
  copy.mul_(counting({6})).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{0, 2, 4, 1, 3, 5}));
}

TEST(ViewOps, StridesOfSizeOneDimensionsKeepTheMemoryFormat) {
  const Tensor image = counting({4, 5, 3}).permute({2, 0, 1});
  EXPECT_EQ(image.unsqueeze(0).strides().vec(), (Longs{3, 1, 15, 3}));
  EXPECT_EQ(counting({2, 3}).expand({1, 2, 3}).strides().vec(), (Longs{6, 3, 1}));
  EXPECT_EQ(counting({1, 3}).expand({4, 1, 3}).strides().vec(), (Longs{0, 3, 1}));
}

TEST(ViewOps, SizesThatOverflowOrLeaveTheStorageThrow) {
  const Tensor four = counting({4});
  EXPECT_ERROR(four.narrow(0, 1, INT64_MAX), "exceeds dimension size");
  EXPECT_ERROR(four.narrow(0, INT64_MIN, 1), "start out of range");
  EXPECT_ERROR(four.view({(int64_t{1} << 62) + 1, 4}), "overflow");
  EXPECT_ERROR(four.expand({kBig, kBig, 4}), "overflow");
  EXPECT_ERROR(four.as_strided({3}, {2}), "as_strided");
  EXPECT_ERROR(four.as_strided({3}, {INT64_MAX}), "as_strided");
  EXPECT_ERROR(four.as_strided({1}, {1}, INT64_MAX), "as_strided");
  EXPECT_ERROR(four.split_with_sizes({INT64_MAX, INT64_MAX, 6}), "sum exactly");
  EXPECT_ERROR(four.view(Longs(65, 1)), "dimensions");
}

TEST(ViewOps, MorePiecesThanMemoryHoldsThrow) {
  const Tensor endless = counting({1}).expand({INT64_MAX});
  EXPECT_ERROR(endless.unbind(), "unbind: cannot cut");
  EXPECT_ERROR(endless.split(2), "split: cannot cut");
  EXPECT_ERROR(counting({0}).chunk(int64_t{1} << 32), "chunk: cannot cut");
}

TEST(ViewOps, ExtremeBoundsAndStepsAreClamped) {
  const Tensor x = counting({3, 2});
  EXPECT_EQ(elements(x.slice(0, 1, INT64_MAX, INT64_MAX)), (Doubles{2, 3}));
  EXPECT_EQ(elements(x.slice(0, INT64_MIN, -2)), (Doubles{0, 1}));
  EXPECT_EQ(elements(x.unfold(0, 2, INT64_MAX)), (Doubles{0, 2, 1, 3}));
  EXPECT_EQ(x.diagonal(INT64_MIN).numel() + x.diagonal(INT64_MAX).numel(), 0);
  EXPECT_EQ(x.split(INT64_MAX).size(), 1);
  EXPECT_EQ(x.chunk(INT64_MAX).size(), 3);
  EXPECT_EQ(x.as_strided({1, 2}, {INT64_MAX, 1}, 1).slice(0, 1).numel(), 0);
}

TEST(ViewOps, ErrorsNameTheRule) {
  const Tensor x = counting({2, 3});
  EXPECT_ERROR(x.view({4}), "shape '[4]' is invalid for input of size 6");
  EXPECT_ERROR(x.view({-1, -1}), "only one dimension can be inferred");
  EXPECT_ERROR(x.view({0, -1}), "invalid for input");
  EXPECT_ERROR(counting({0, 3}).view({0, -1}), "cannot reshape tensor of 0 elements");
  EXPECT_ERROR(x.t().view({6}), "use reshape");
  EXPECT_ERROR(x.unflatten(1, {2, 2}), "unflatten");
  EXPECT_ERROR(x.flatten(1, 0), "start_dim cannot come after end_dim");
  EXPECT_ERROR(x.expand({3, 3}), "must match the existing size (2)");
  EXPECT_ERROR(x.expand({-1, 2, 3}), "keeps an existing dimension");
  EXPECT_ERROR(x.permute({1, -1}), "appears multiple times");
  EXPECT_ERROR(x.unsqueeze(0).t(), "<= 2 dimensions");
  EXPECT_ERROR(x.slice(0, 0, 1, 0), "step must be positive");
  EXPECT_ERROR(x.diagonal(0, 1, -1), "cannot be identical");
  EXPECT_ERROR(x.unfold(1, 4, 1), "maximum size");
  EXPECT_ERROR(x.split(0), "must be positive");
  EXPECT_ERROR(x.as_strided({2}, {-1}, 3), "Negative strides");
  EXPECT_THROW(x.select(0, 2), c10::IndexError);
  EXPECT_THROW(x[0][0][0], c10::IndexError);
}

TEST(ViewOps, InPlaceFormsChangeTheTensorAndKeepItsGradient) {
  const Tensor x = counting({2, 1, 3}).requires_grad_();
  const Tensor y = x * 1;
  y.squeeze_().t_().unsqueeze_(0).transpose_(0, 2).squeeze_(2);
  EXPECT_EQ(y.sizes().vec(), (Longs{2, 3}));
  (y.t_() * counting({3, 2})).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{0, 2, 4, 1, 3, 5}));
}

TEST(ViewOps, NodesHaveLibTorchsNames) {
  const Tensor x = counting({2, 3}).requires_grad_();
  const std::pair<Tensor, std::string> named[] = {{x.reshape({6}), "ViewBackward0"},
                                                  {x.t().reshape({6}), "UnsafeViewBackward0"},
                                                  {x.narrow(0, 0, 1), "SliceBackward0"},
                                                  {x.squeeze(0), "SqueezeBackward1"},
                                                  {x.chunk(2)[1], "SplitBackward0"},
                                                  {x.unbind()[0], "UnbindBackward0"},
                                                  {x[1], "SelectBackward0"},
                                                  {x.t(), "TBackward0"}};
  for (const auto& [view, name] : named) EXPECT_EQ(view.grad_fn()->name(), name);
}

TEST(ViewOps, PiecesShareOneNodeAndUnusedOnesGetZero) {
  const Tensor x = counting({3, 2}).requires_grad_();
  const std::vector<Tensor> rows = x.unbind();
  EXPECT_EQ(rows[0].grad_fn(), rows[2].grad_fn());
  (rows[0] * 2 + rows[2]).sum().backward();
  EXPECT_EQ(elements(x.grad()), (Doubles{2, 2, 0, 0, 1, 1}));
}

TEST(ViewOps, AsStridedSumsWhereTheViewOverlaps) {
  const Tensor x = leaf({0, 0, 0, 0, 0});
  x.as_strided({2, 3, 2}, {0, 1, 1}, 1).backward(counting({2, 3, 2}));
  EXPECT_EQ(elements(x.grad()), (Doubles{0, 6, 8 + 10, 12 + 14, 16}));
}

TEST(ViewOps, AsStridedSharesAGradientWhereTheInputOverlaps) {
  const Tensor windows = counting({4}).unfold(0, 2, 1).detach().requires_grad_();
  windows.as_strided({4}, {1}).backward(doubles({1, 4, 6, 5}));
  EXPECT_EQ(elements(windows.grad()), (Doubles{1, 2, 2, 3, 3, 5}));
}

TEST(ViewOps, AsStridedDropsTheGradientOfStorageOutsideTheInput) {
  const Tensor middle = counting({6}).slice(0, 2, 5, 2).detach().requires_grad_();
  middle.as_strided({6}, {1}, 0).backward(counting({6}));
  EXPECT_EQ(elements(middle.grad()), (Doubles{2, 4}));
}

}  // namespace
}  // namespace expectations
