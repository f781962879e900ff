#include <utility>
#include <vector>

#include "taper/aten/core/overlap.h"
#include "taper/aten/cuda/arguments.h"
#include "taper/aten/cuda/copy.h"
#include "taper/aten/cuda/optimizer/args.h"
#include "taper/aten/cuda/optimizer/kernels.gen.h"

namespace at::cuda {
namespace {

using Tensors = ArrayRef<TensorBase>;

constexpr const char* kFile = "optimizer/update.cuh";
constexpr TemplateArgument kSgdRule[] = {"at::SgdRule"};
constexpr TemplateArgument kAdamRule[] = {"at::AdamRule"};
constexpr TemplateArgument kRmspropRule[] = {"at::RmspropRule"};
constexpr TemplateArgument kAdagradRule[] = {"at::AdagradRule"};
constexpr Kernel<UpdateArgs<SgdRule>> kSgd(kFile, "update", kSgdRule, kFloatingTypes);
constexpr Kernel<UpdateArgs<AdamRule>> kAdam(kFile, "update", kAdamRule, kFloatingTypes);
constexpr Kernel<UpdateArgs<RmspropRule>> kRmsprop(kFile, "update", kRmspropRule, kFloatingTypes);
constexpr Kernel<UpdateArgs<AdagradRule>> kAdagrad(kFile, "update", kAdagradRule, kFloatingTypes);
constexpr Kernel<AdamStepArgs> kCorrectAdamBias(kFile, "correct_adam_bias");
constexpr Kernel<UnscaleArgs> kUnscale(kFile, "unscale", kFloatingTypes);

// The parameters of one dtype. An operand that is not laid out like its parameter is replaced by a
// copy that is.
class Batch {
 public:
  Batch(ScalarType dtype, ArrayRef<Tensors> lists) {
    for (size_t i = 0; i < lists[0].size(); ++i) {
      if (lists[0][i].scalar_type() == dtype && lists[0][i].numel() > 0) add(lists, i);
    }
  }

  std::span<const UpdateItem> items() const { return items_; }
  int64_t blocks() const { return blocks_; }

  void write_back() const {
    for (const auto& [original, copy] : written_copies_) copy_into(original, copy);
  }

 private:
  static constexpr size_t kGradient = 1;

  void add(ArrayRef<Tensors> lists, size_t index) {
    const TensorBase& param = lists[0][index];
    Spec layout = Spec::like(param);
    UpdateItem item = {{}, param.numel(), static_cast<int>(blocks_), 0, true};
    for (size_t k = 0; k < lists.size(); ++k) {
      if (lists[k].empty()) continue;
      const TensorBase& operand = lists[k][index];
      item.operands[k] = operand.data_ptr();
      if (!layout.describes_layout_of(operand) || (k == kGradient && may_overlap(operand, param))) {
        layout.dtype = operand.scalar_type();
        const TensorBase& copy = copies_.emplace_back(temporary(layout));
        copy_into(copy, operand);
        item.operands[k] = copy.data_ptr();
        if (k != kGradient) written_copies_.emplace_back(operand, copy);
      }
      if (operand.scalar_type() != param.scalar_type()) item.wide |= 1 << k;
      item.is_aligned &= is_aligned(item.operands[k]);
    }
    items_.push_back(item);
    blocks_ += ceil_div(item.count, kUpdateChunk);
  }

  std::vector<UpdateItem> items_;
  int64_t blocks_ = 0;
  std::vector<TensorBase> copies_;
  std::vector<std::pair<TensorBase, TensorBase>> written_copies_;
};

// Launches `kKernel` once for each dtype of the first list, after any `leading` template arguments.
template <const auto& kKernel, class Args>
void for_each_dtype(Args args, ArrayRef<Tensors> lists, const auto&... leading) {
  for (const TemplateArgument& dtype : kFloatingTypes) {
    const Batch batch(dtype.dtype(), lists);
    if (batch.items().empty()) continue;
    assign(args.items, batch.items());
    launch<kKernel>({leading..., dtype}, {batch.blocks()}, args);
    batch.write_back();
  }
}

// `lists` has the parameters, the gradients, and then the states.
template <const auto& kKernel>
void update(const typename std::remove_cvref_t<decltype(kKernel)>::Args& args,
            ArrayRef<Tensors> lists) {
  for_each_dtype<kKernel>(args, lists, kKernel.parameters[0][0]);
}

}  // namespace

void sgd_update(Tensors params, Tensors gradients, Tensors momentum_buffers, double lr,
                double momentum, double dampening, double weight_decay, bool nesterov) {
  update<kSgd>({.rules = sgd_rules(lr, momentum, dampening, weight_decay, nesterov)},
               {params, gradients, momentum_buffers});
}

void adam_update(Tensors params, Tensors gradients, Tensors exp_avgs, Tensors exp_avg_sqs,
                 Tensors max_exp_avg_sqs, double lr, double beta1, double beta2, int64_t step,
                 double eps, double weight_decay, bool decoupled) {
  const auto rules =
      adam_rules(lr, beta1, beta2, static_cast<double>(step), eps, weight_decay, decoupled);
  update<kAdam>({.rules = rules}, {params, gradients, exp_avgs, exp_avg_sqs, max_exp_avg_sqs});
}

void rmsprop_update(Tensors params, Tensors gradients, Tensors square_avgs, Tensors grad_avgs,
                    Tensors momentum_buffers, double lr, double alpha, double eps,
                    double weight_decay, double momentum) {
  update<kRmsprop>({.rules = rmsprop_rules(lr, alpha, eps, weight_decay, momentum)},
                   {params, gradients, square_avgs, grad_avgs, momentum_buffers});
}

void adagrad_update(Tensors params, Tensors gradients, Tensors sums, double lr, double eps,
                    double weight_decay) {
  update<kAdagrad>({.rules = adagrad_rules(lr, eps, weight_decay)}, {params, gradients, sums});
}

void sgd_update_unless(Tensors params, Tensors gradients, Tensors momentum_buffers, double lr,
                       double momentum, double dampening, double weight_decay, bool nesterov,
                       const TensorBase& skip) {
  update<kSgd>({.rules = sgd_rules(lr, momentum, dampening, weight_decay, nesterov),
                .skip = skip.const_data_ptr<float>()},
               {params, gradients, momentum_buffers});
}

void adam_update_unless(Tensors params, Tensors gradients, Tensors exp_avgs, Tensors exp_avg_sqs,
                        Tensors max_exp_avg_sqs, double lr, double beta1, double beta2,
                        int64_t step, double eps, double weight_decay, bool decoupled,
                        const TensorBase& skip, const TensorBase& skipped) {
  const auto steps = static_cast<double>(step);
  const AdamStepArgs correction = {
      .result = scratch<Rules<AdamRule>>(1),
      .rules = adam_rules(lr, beta1, beta2, steps, eps, weight_decay, decoupled),
      .lr = lr,
      .step = steps,
      .skipped = skipped.const_data_ptr<double>(),
      .skip = skip.const_data_ptr<float>()};
  launch<kCorrectAdamBias>({}, {.blocks = 1, .threads = 1}, correction);
  update<kAdam>({.rules = {}, .made_rules = correction.result, .skip = correction.skip},
                {params, gradients, exp_avgs, exp_avg_sqs, max_exp_avg_sqs});
}

void rmsprop_update_unless(Tensors params, Tensors gradients, Tensors square_avgs,
                           Tensors grad_avgs, Tensors momentum_buffers, double lr, double alpha,
                           double eps, double weight_decay, double momentum,
                           const TensorBase& skip) {
  update<kRmsprop>({.rules = rmsprop_rules(lr, alpha, eps, weight_decay, momentum),
                    .skip = skip.const_data_ptr<float>()},
                   {params, gradients, square_avgs, grad_avgs, momentum_buffers});
}

void unscale_all(Tensors gradients, const TensorBase& found_inf, const TensorBase& inv_scale) {
  const UnscaleArgs args = {.found_inf = found_inf.data_ptr<float>(),
                            .inv_scale = inv_scale.const_data_ptr<float>()};
  for_each_dtype<kUnscale>(args, {gradients});
}

}  // namespace at::cuda
