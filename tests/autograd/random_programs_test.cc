// Seeded programs that mix views, in-place writes and broadcasts, against finite differences.

#include <cmath>
#include <cstdint>

#include "taper/aten/core/overlap.h"
#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using torch::autograd::grad;

class Program {
 public:
  explicit Program(uint64_t seed) : state_(seed * 7919 + 1) {}

  // `x` has 12 elements.
  Tensor run(const Tensor& x) {
    values_ = {x.view({3, 4}) * 1, x.view({4, 3}).t().sin(), counting({3, 4}) / 8};
    for (int step = 0; step < 10; ++step) {
      const Tensor value = pick();
      if (next(2) == 0) {
        values_.push_back(derive(value));
      } else {
        write(value);
      }
    }
    Tensor loss = x.sum();
    for (const Tensor& value : values_) {
      loss = loss + (value * (counting(value.sizes()) + next(5)).cos()).sin().sum();
    }
    return loss;
  }

 private:
  int64_t next(int64_t bound) {
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    return static_cast<int64_t>(state_ >> 33) % bound;
  }

  Tensor pick() { return values_[next(static_cast<int64_t>(values_.size()))]; }

  Tensor derive(const Tensor& value) {
    if (value.dim() == 0) return value.unsqueeze(0);
    const int64_t dim = next(value.dim()), size = value.size(dim);
    switch (next(8)) {
      case 0:
        return value.select(dim, next(size));
      case 1:
        return value.slice(dim, next(size), size, 1 + next(2));
      case 2:
        return value.transpose(0, dim);
      case 3:
        return value.flatten();
      case 4:
        return value.chunk(2, dim).back();
      case 5:
        return value.unsqueeze(-1).expand(value.unsqueeze(-1).repeat_interleave(2, -1).sizes());
      case 6:
        return value.unfold(dim, (size + 1) / 2, 1);
      default:
        return value.clone() * pick().mean();
    }
  }

  void write(const Tensor& target) {
    if (at::has_internal_overlap(target)) return;
    const Tensor other = pick();
    const Tensor source = other.sizes() == target.sizes() ? other : other.mean();
    switch (next(6)) {
      case 0:
        target.add_(source);
        break;
      case 1:
        target.mul_(source.clone());
        break;
      case 2:
        target.copy_(source);
        break;
      case 3:
        target.sin_();
        break;
      case 4:
        target.fill_(0.5);
        break;
      default:
        target.unsqueeze_(0);
    }
  }

  uint64_t state_;
  std::vector<Tensor> values_;
};

TEST(RandomPrograms, FirstAndSecondDerivativesMatchFiniteDifferences) {
  constexpr double kStep = 1e-6;
  const Tensor point = counting({12}).sin(), direction = (counting({12}) * 5).cos();
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    struct Evaluation {
      Tensor x, loss, slope;
    };
    const auto evaluate = [&](double shift, bool create_graph) {
      const Tensor x = (point + direction * shift).requires_grad_();
      const Tensor loss = Program(seed).run(x);
      return Evaluation{x, loss, grad({loss}, {x}, {}, {}, create_graph)[0].dot(direction)};
    };
    const Evaluation here = evaluate(0, true), up = evaluate(kStep, false),
                     down = evaluate(-kStep, false);
    const auto expect_close = [&](const Tensor& got, const Tensor& difference, double scale) {
      const double wanted = difference.item<double>() * scale;
      ASSERT_NEAR(got.item<double>(), wanted, 1e-5 * (1 + std::abs(wanted))) << "seed " << seed;
    };
    expect_close(here.slope, up.loss - down.loss, 0.5 / kStep);
    expect_close(here.slope, up.slope + down.slope, 0.5);
    expect_close(grad({here.slope}, {here.x})[0].dot(direction), up.slope - down.slope,
                 0.5 / kStep);
  }
}

}  // namespace
