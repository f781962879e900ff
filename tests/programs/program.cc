#include "taper/tests/programs/program.h"

#include <algorithm>
#include <set>

namespace programs {
namespace {

using torch::IntArrayRef;
using torch::autograd::AutogradContext;

constexpr int kSteps = 14;
constexpr int64_t kMostElements = 48, kMostDims = 4;

// Values in [-1, 1] that every floating dtype here holds exactly.
Tensor pattern(IntArrayRef sizes, int64_t phase) {
  Tensor tensor = torch::empty(sizes, torch::kDouble);
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    tensor.data_ptr<double>()[i] = static_cast<double>((i * 37 + phase * 11) % 63 - 31.5) / 32;
  }
  return tensor;
}

bool overlaps_itself(const Tensor& tensor) {
  std::set<int64_t> offsets{0};
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    for (const int64_t start : std::set(offsets)) {
      for (int64_t i = 1; i < tensor.size(d); ++i) offsets.insert(start + i * tensor.stride(d));
    }
  }
  return std::ssize(offsets) < tensor.numel();
}

bool is_among(const Tensor& tensor, const Tensors& list) {
  return std::ranges::any_of(list, [&](const Tensor& each) { return each.is_same(tensor); });
}

// Doubles its argument in place, out of autograd's sight.
struct Doubling : torch::autograd::Function<Doubling> {
  static Tensor forward(AutogradContext* ctx, Tensor x) {
    ctx->mark_dirty({x});
    return x.mul_(2);
  }
  static Tensors backward(AutogradContext* /*ctx*/, Tensors grads) { return {grads[0] * 2}; }
};

struct SineAndCosine : torch::autograd::Function<SineAndCosine> {
  static Tensors forward(AutogradContext* ctx, const Tensor& x) {
    const Tensors both = {x.sin(), x.cos()};
    ctx->save_for_backward(both);
    return both;
  }
  static Tensors backward(AutogradContext* ctx, Tensors grads) {
    const Tensors both = ctx->get_saved_variables();
    return {grads[0] * both[1] - grads[1] * both[0]};
  }
};

}  // namespace

Program::Program(uint64_t seed) : seed_(seed) {}

int64_t Program::next(int64_t bound) {
  state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
  return static_cast<int64_t>(state_ >> 33) % bound;
}

// Half the picks are among the latest values, which makes for long chains of views.
Program::Value Program::pick() {
  const int64_t count = std::ssize(values_);
  const Value& value = values_[count - 1 - next(next(2) == 0 ? 2 : count)];
  // Until asked for this, LibTorch takes a view for a leaf if its base has only since got a
  // history.
  if (mode_ == Mode::kForLibTorch) value.tensor.grad_fn();
  return value;
}

// Returns one of the values, or something made of it, that broadcasts to `sizes`.
Tensor Program::fitted(IntArrayRef sizes) {
  const Tensor other = pick().tensor;
  if (at::is_expandable_to(other.sizes(), sizes)) return other;
  if (sizes.empty() || other.numel() < sizes.back()) return other.mean();
  return other.flatten().narrow(0, next(other.numel() - sizes.back() + 1), sizes.back());
}

Tensor Program::view_of(const Tensor& x) {
  if (x.dim() == 0) return x.unsqueeze(0);
  const int64_t dim = next(x.dim()), size = x.size(dim), position = next(size), coin = next(2);
  const bool can_grow = x.dim() < kMostDims && x.numel() <= kMostElements / 2;
  switch (next(14)) {
    case 0:
      return x.select(dim, position);
    case 1:
      return x.slice(dim, position, size, 1 + coin);
    case 2:
      return x.narrow(dim, 0, position + 1);
    case 3:
      return x.transpose(0, dim);
    case 4:
      return x.movedim(dim, -1);
    case 5:
      return x.flatten();
    case 6:
      return x.reshape({-1, size});
    case 7:
      // LibTorch refuses writes among the pieces of a tensor.
      if (mode_ == Mode::kForLibTorch) {
        return coin == 0 ? x.slice(dim, size == 1 ? 0 : (size + 1) / 2) : x.select(dim, position);
      }
      return coin == 0 ? x.chunk(2, dim).back() : x.unbind(dim)[position];
    case 8:
      return can_grow ? torch::broadcast_tensors({x.unsqueeze(-1), pattern({2}, 0)})[0]
                      : x.squeeze();
    case 9:
      return can_grow ? x.unfold(dim, std::min<int64_t>(size, 2), 1 + coin) : x.alias();
    case 10:
      return x.dim() > 1 ? x.diagonal(0, 0, -1) : x.unsqueeze(coin);
    case 11:
      if (!x.is_contiguous() || x.numel() < 6) return x.view_as(x);
      return x.as_strided({2, 2}, {position % 4, 1}, x.storage_offset() + coin);
    case 12:
      return x.dim() < kMostDims ? x.unsqueeze(dim) : x.squeeze(dim);
    default:
      return x.index({torch::indexing::Ellipsis, torch::indexing::Slice(0, 2)});
  }
}

Tensor Program::computed_from(const Tensor& x) {
  // An op that saves a value makes backward throw if a later step writes to that value. Most ops
  // get copies, so that most programs have a gradient.
  const bool is_careless = next(6) == 0;
  const auto saved = [&](const Tensor& t) { return is_careless ? t : t.clone(); };
  const Tensor other = fitted(x.sizes());
  const int64_t coin = next(2);
  switch (next(11)) {
    case 0:
      return x + other;
    case 1:
      return other - x * 0.5;
    case 2:
      return saved(x) * saved(other);
    case 3:
      return saved(x).sin();
    case 4:
      return saved(x.tanh());
    case 5:
      return x.dim() == 0 ? -x : x.sum(next(x.dim()), coin == 0) * 0.5;
    case 6:
      return x.numel() > kMostElements / 2 || x.dim() == kMostDims
                 ? x.clone()
                 : saved(x).unsqueeze(-1) * saved(fitted({2}).expand({2}));
    case 7:
      return torch::where(pattern(x.sizes(), coin) > 0, x, other);
    case 8:
      return x.dim() == 0 || x.numel() > kMostElements / 2 ? x / 2 : torch::cat({x, x * 0.5}, -1);
    case 9:
      // LibTorch can crash after a write to a second output that retains its gradient.
      return coin == 0 ? saved(SineAndCosine::apply(x)[0]) : SineAndCosine::apply(x)[1].clone();
    default:
      const bool narrows = mixes_dtypes() && coin == 0 && mode_ != Mode::kReference;
      return x.to(narrows ? torch::kFloat : torch::kDouble, /*non_blocking=*/false, /*copy=*/true);
  }
}

Tensor Program::with_altered_gradient(const Tensor& fresh) {
  const double slope = 0.5 * static_cast<double>(next(4));
  if (mode_ == Mode::kReference) {
    if (next_anchor_ == anchors_.size()) anchors_.push_back(fresh.clone());
    const Tensor& anchor = anchors_[next_anchor_++];
    return fresh.copy_(anchor + (fresh - anchor) * slope);
  }
  if (slope == 0) return fresh.detach();
  if (fresh.requires_grad()) {
    fresh.register_hook(
        [slope](const Tensor& grad) { return grad.defined() ? grad * slope : grad; });
  }
  return fresh;
}

void Program::write_to(Tensor target) {
  if (overlaps_itself(target)) return;
  const Tensor other = fitted(target.sizes());
  // LibTorch refuses some sources that overlap their target, and gives wrong values for others.
  const Tensor source =
      mode_ == Mode::kForLibTorch && other.is_alias_of(target) ? other.clone() : other;
  const int64_t coin = next(2);
  switch (next(12)) {
    case 0:
      return void(target.add_(source));
    case 1:
      return void(target.sub_(source, 0.5));
    case 2:
      return void(target.mul_(other.clone()));
    case 3:
      return void(target.copy_(source));
    case 4:
      return void(target.sin_());
    case 5:
      return void(next(4) == 0 ? target.tanh_() : target.neg_());
    case 6:
      return void(coin == 0 ? target.fill_(0.5) : target.zero_());
    case 7:
      return void(target.masked_fill_(pattern(target.sizes(), coin) > 0, 0.25));
    case 8:
      if (target.dim() == 0) return;
      return void(target.index_put_({torch::tensor({target.size(0) - 1})},
                                    other.mean().to(target.dtype()), coin == 0));
    case 9:
      return void(Doubling::apply(target));
    case 10:
      return void(target.addcmul_(other.clone(), fitted(target.sizes()).clone(), 0.5));
    default:
      // LibTorch would leave a retained gradient, and later hooks, with the old shape.
      if (is_among(target, retaining_) || is_among(target, hooked_)) return;
      return void(target.dim() < 2 ? target.unsqueeze_(0) : target.transpose_(0, 1));
  }
}

void Program::watch(const Tensor& tensor) {
  const bool retains = next(2) == 0;
  // LibTorch would put a view's second hook with its first, even after a write to the base.
  if (!retains && tensor.is_view() && is_among(tensor, hooked_)) return;
  (retains ? retaining_ : hooked_).push_back(tensor);
  if (!tensor.requires_grad()) return;
  if (retains) return tensor.retain_grad();
  tensor.register_hook([&seen = sightings_.emplace_back()](const Tensor& grad) {
    if (grad.defined()) seen = grad.detach().clone();
  });
}

Tensors Program::leaves() const {
  const auto phase = static_cast<int64_t>(seed_ % 63);
  Tensors inputs = {pattern({3, 4}, phase), pattern({4}, phase + 1),
                    pattern({2, 3, 2}, phase + 2).transpose(0, 1)};
  if (mixes_dtypes()) inputs[seed_ % 2] = inputs[seed_ % 2].to(torch::kFloat);
  for (Tensor& input : inputs) input = input.detach().requires_grad_();
  return inputs;
}

Tensor Program::run(const Tensors& inputs, Mode mode) {
  state_ = seed_ * 0x9e3779b97f4a7c15ULL;
  mode_ = mode;
  next_anchor_ = 0;
  retaining_ = hooked_ = {};
  values_ = {{inputs[0], false},    {inputs[1], false},    {pattern({3, 4}, 5), true},
             {inputs[2] * 1, true}, {inputs[0] * 1, true}, {inputs[0].t() + inputs[1][0], true}};
  for (int step = 0; step < kSteps; ++step) {
    const Value value = pick();
    const int64_t choice = next(10);
    if (choice < 3) {
      values_.push_back({view_of(value.tensor), value.is_writable});
    } else if (choice < 5) {
      const Tensor fresh = computed_from(value.tensor);
      values_.push_back({alters_gradients() ? with_altered_gradient(fresh) : fresh, true});
      if (alters_gradients()) hooked_.push_back(values_.back().tensor);
    } else if (choice == 5) {
      watch(value.tensor);
    } else if (value.is_writable) {
      write_to(value.tensor);
    }
  }
  Tensor loss = torch::zeros({}, torch::kDouble);
  for (const auto& [tensor, is_writable] : values_) {
    loss = loss + (tensor * pattern(tensor.sizes(), next(63))).sin().sum();
  }
  return loss;
}

samples::Observation Program::observe(Mode mode) {
  const Tensors inputs = leaves();
  const Tensor loss = run(inputs, mode);
  Tensors gradients;
  if (seed_ % 5 == 0) {
    gradients = torch::autograd::grad({loss}, inputs, {}, std::nullopt, false, true);
  } else {
    loss.backward();
    for (const Tensor& input : inputs) gradients.push_back(input.grad());
  }
  for (const Tensor& tensor : retaining_) gradients.push_back(tensor.grad());
  gradients.insert(gradients.end(), sightings_.begin(), sightings_.end());
  // The libraries may differ on whether a gradient of zeros is computed at all.
  for (Tensor& gradient : gradients) {
    if (gradient.defined() && !gradient.any().item<bool>()) gradient = Tensor();
  }
  return {samples::snapshots({loss}), samples::snapshots(gradients)};
}

}  // namespace programs
