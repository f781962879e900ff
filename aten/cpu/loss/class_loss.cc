// Losses against class indices. A sample is one line of scores, and its loss is
//
//   -hit * log_probability[target] - sum over c of spread[c] * log_probability[c],
//
// where `hit` and `spread` divide the class weights as label smoothing says.
#include "taper/aten/core/reduction.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/loss/kernels.gen.h"
#include "taper/aten/cpu/reduction/reducer.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/softmax/passes.h"
#include "taper/aten/ops/loss/shapes.h"

namespace at::cpu {
namespace {

constexpr int64_t kGrain = 16384;

// The checked targets and weights of a batch, and the scalar halves of both losses.
class Batch {
 public:
  Batch(const char* op, IntArrayRef sizes, const TensorBase& target, const TensorBase& weight,
        int64_t reduction, int64_t ignore_index, double smoothing)
      : lines_(sizes, shape::class_dim(std::ssize(sizes))),
        target_tensor_(dense(target, kLong)),
        weight_tensor_(dense(weight, kDouble)),
        targets_(target_tensor_.const_data_ptr<int64_t>()),
        weights_(weight.defined() ? weight_tensor_.const_data_ptr<double>() : nullptr),
        reduction_(reduction),
        ignore_index_(ignore_index),
        smoothing_(smoothing) {
    int64_t counted = 0;
    for (int64_t line = 0; line < lines_.count; ++line) {
      if (ignores(line)) continue;
      TORCH_CHECK_INDEX(targets_[line] >= 0 && targets_[line] < lines_.length, op, ": Target ",
                        targets_[line], " is out of bounds for ", lines_.length, " classes");
      ++counted;
    }
    if (reduction != Reduction::Mean) return;
    divisor_ = weights_ ? total_target_weight() : static_cast<double>(counted);
  }

  const Lines& lines() const { return lines_; }

  // Whether a sample has no part in the gradient, whatever its scores are.
  bool is_idle(int64_t line) const {
    return ignores(line) || divisor_ == 0 || (smoothing_ == 0 && hit(line) == 0);
  }

  // Stores the reduced loss. `log_probability(line, score)` turns a score into one.
  template <class T, class LogProbability>
  void store_loss(const TensorBase& result, const T* x, LogProbability log_probability) const {
    const Scratch<double> losses(lines_.count);
    for_each_line([&](int64_t line) {
      double loss = 0;
      for_each_share(
          line, [&](int64_t at, double share) { loss -= share * log_probability(line, x[at]); });
      losses[line] = loss;
    });
    if (reduction_ == Reduction::None) {
      convert(result.data_ptr(), result.scalar_type(), 1, losses.data(), kDouble, 1, lines_.count);
    } else {
      const double loss = sum_of(losses.data(), lines_.count) / divisor_;
      convert(result.data_ptr(), result.scalar_type(), 1, &loss, kDouble, 1, 1);
    }
  }

  // The gradient of the result with respect to each sample's own loss.
  Scratch<double> seeds(const TensorBase& grad) const {
    const bool each = reduction_ == Reduction::None;
    const TensorBase given = dense(grad, grad.scalar_type());
    Scratch<double> seeds(lines_.count);
    convert(seeds.data(), kDouble, 1, given.const_data_ptr(), given.scalar_type(), each ? 1 : 0,
            lines_.count);
    for (int64_t line = 0; line < lines_.count; ++line) {
      seeds[line] = is_idle(line) ? 0 : seeds[line] / divisor_;
    }
    return seeds;
  }

  // Adds the gradient with respect to the log-probabilities to `out`.
  template <class T>
  void add_slopes(T* out, const Scratch<double>& seeds) const {
    for_each_line([&](int64_t line) {
      for_each_share(line, [&](int64_t at, double share) {
        out[at] = static_cast<T>(out[at] - share * seeds[line]);
      });
    });
  }

  // The sum of each sample's shares, times its seed.
  template <class T>
  Scratch<T> total_slopes(const Scratch<double>& seeds) const {
    const auto classes = static_cast<double>(lines_.length);
    const double mean_weight =
        weights_ && smoothing_ > 0 ? sum_of(weights_, lines_.length) / classes : 1;
    Scratch<T> totals(lines_.count);
    for (int64_t line = 0; line < lines_.count; ++line) {
      totals[line] =
          ignores(line) ? 0 : static_cast<T>((hit(line) + smoothing_ * mean_weight) * seeds[line]);
    }
    return totals;
  }

 private:
  bool ignores(int64_t line) const { return targets_[line] == ignore_index_; }
  double weight(int64_t c) const { return weights_ ? weights_[c] : 1; }
  double hit(int64_t line) const { return (1 - smoothing_) * weight(targets_[line]); }

  double total_target_weight() const {
    const Scratch<double> each(lines_.count);
    for (int64_t line = 0; line < lines_.count; ++line) {
      each[line] = ignores(line) ? 0 : weight(targets_[line]);
    }
    return sum_of(each.data(), lines_.count);
  }

  template <class Body>
  void for_each_line(const Body& body) const {
    const int64_t grain = smoothing_ > 0 ? lines_.grain(kGrain) : kGrain;
    parallel_for(0, lines_.count, grain, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) body(line);
    });
  }

  // Calls `body(offset, share)` for each term of a sample's loss. An ignored sample has none,
  // and neither has a class without a share, whose log-probability may be -inf.
  template <class Body>
  void for_each_share(int64_t line, const Body& body) const {
    if (ignores(line)) return;
    const int64_t start = lines_.start(line);
    const auto offer = [&](int64_t c, double share) {
      if (share != 0) body(start + c * lines_.step, share);
    };
    offer(targets_[line], hit(line));
    if (smoothing_ == 0) return;
    const double spread = smoothing_ / static_cast<double>(lines_.length);
    for (int64_t c = 0; c < lines_.length; ++c) offer(c, spread * weight(c));
  }

  Lines lines_;
  TensorBase target_tensor_;
  TensorBase weight_tensor_;
  const int64_t* targets_;
  const double* weights_;
  int64_t reduction_;
  int64_t ignore_index_;
  double smoothing_;
  double divisor_ = 1;
};

}  // namespace

void nll_forward(const TensorBase& result, const TensorBase& self, const TensorBase& target,
                 const TensorBase& weight, int64_t reduction, int64_t ignore_index) {
  const Batch batch("nll_loss", self.sizes(), target, weight, reduction, ignore_index, 0);
  const TensorBase input = dense(self, compute_type(self.scalar_type()));
  visit_floating(input.scalar_type(), "nll_loss", [&]<class T>() {
    batch.store_loss(result, input.const_data_ptr<T>(), [](int64_t, T score) { return score; });
  });
}

void nll_backward(const TensorBase& result, const TensorBase& grad_output, IntArrayRef sizes,
                  const TensorBase& target, const TensorBase& weight, int64_t reduction,
                  int64_t ignore_index, double label_smoothing) {
  const Batch batch("nll_loss", sizes, target, weight, reduction, ignore_index, label_smoothing);
  const StagedOutput out(result, compute_type(result.scalar_type()));
  fill_with(out.tensor(), 0);
  visit_floating(out.tensor().scalar_type(), "nll_loss",
                 [&]<class T>() { batch.add_slopes(out.data<T>(), batch.seeds(grad_output)); });
  out.commit();
}

void cross_entropy_forward(const TensorBase& result, const TensorBase& self,
                           const TensorBase& target, const TensorBase& weight, int64_t reduction,
                           int64_t ignore_index, double label_smoothing) {
  constexpr const char* kOp = "cross_entropy_loss";
  const Batch batch(kOp, self.sizes(), target, weight, reduction, ignore_index, label_smoothing);
  const TensorBase input = dense(self, compute_type(self.scalar_type()));
  visit_floating(input.scalar_type(), kOp, [&]<class T>() {
    const T* x = input.const_data_ptr<T>();
    const Scratch<T> peaks(batch.lines().count), log_totals(batch.lines().count);
    run_pass<T>(SoftmaxPass::kLogTotals, batch.lines(),
                {.x = x, .peaks = peaks.data(), .log_totals = log_totals.data()});
    batch.store_loss(result, x, [&](int64_t line, double score) {
      return score - peaks[line] - log_totals[line];
    });
  });
}

// Computing the softmax again costs no more than exponentiating stored log-probabilities would.
void cross_entropy_backward(const TensorBase& result, const TensorBase& grad_output,
                            const TensorBase& self, const TensorBase& target,
                            const TensorBase& weight, int64_t reduction, int64_t ignore_index,
                            double label_smoothing) {
  if (self.numel() == 0) return;
  constexpr const char* kOp = "cross_entropy_loss";
  const Batch batch(kOp, self.sizes(), target, weight, reduction, ignore_index, label_smoothing);
  const Lines& lines = batch.lines();
  const TensorBase input = dense(self, compute_type(self.scalar_type()));
  const StagedOutput out(result, input.scalar_type());
  const Scratch<double> seeds = batch.seeds(grad_output);
  visit_floating(input.scalar_type(), kOp, [&]<class T>() {
    const T* x = input.const_data_ptr<T>();
    T* grad = out.data<T>();
    const Scratch<T> factors = batch.total_slopes<T>(seeds), peaks(lines.count);
    run_pass<T>(SoftmaxPass::kSoftmax, lines,
                {.out = grad, .x = x, .factors = factors.data(), .peaks = peaks.data()});
    batch.add_slopes(grad, seeds);
    for (int64_t line = 0; line < lines.count; ++line) {
      if (batch.is_idle(line) || is_fully_masked(x, lines, line, peaks[line])) {
        lines.clear(grad, line);
      }
    }
  });
  out.commit();
}

}  // namespace at::cpu
