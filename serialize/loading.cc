#include "taper/serialize/loading.h"

#include <absl/cleanup/cleanup.h>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/ops/functions.h"
#include "taper/serialize/io/text.h"
#include "taper/serialize/key_table.h"

namespace torch::serialize::detail {
namespace {

// Whatever mode the caller is in, nothing is recorded and a tensor stays the kind that it is.
struct Untracked {
  explicit Untracked(const Tensor& target) : inference(target.is_inference()) {}

  InferenceMode inference;
  NoGradGuard no_grad;
};

// A program registers `empty({0})` for a tensor whose sizes only the file knows.
bool is_placeholder(const Tensor& tensor) { return tensor.dim() == 1 && tensor.numel() == 0; }

// Views of it, or the owner of borrowed memory, must see the new values too.
bool shares_memory(const Tensor& tensor) {
  return tensor.storage().use_count() > 1 || !tensor.storage().resizable();
}

}  // namespace

void Loading::fail(const std::string& message) const { throw Error(str(name_, ": ", message)); }

bool Loading::can_move(const Tensor& source) const {
  return transfer_ != Transfer::kCopy && !source.is_encoded() && !source.is_conj() &&
         !source.is_neg() && !shares_memory(source) && source.is_non_overlapping_and_dense() &&
         source.nbytes() == source.storage().nbytes();
}

Tensor Loading::take(const Tensor& source) const {
  const Untracked untracked(source);
  return can_move(source) ? source.detach() : source.clone();
}

void Loading::check_fits(const std::string& path, const Tensor& target,
                         const Tensor& source) const {
  const auto refuse = [&](const char* what, const auto& saved, const auto& own) {
    fail(str(what, " mismatch for ", quote(path), ": it was saved as ", saved,
             " but is loaded into ", own));
  };
  if (target.layout() != source.layout()) refuse("layout", source.layout(), target.layout());
  if (is_placeholder(target)) return;
  if (target.sizes() != source.sizes()) refuse("size", source.sizes(), target.sizes());
  if (target.is_quantized() != source.is_quantized() ||
      (source.is_complex() && !target.is_complex() && transfer_ != Transfer::kAssign)) {
    refuse("dtype", source.scalar_type(), target.scalar_type());
  }
}

void Loading::restore(const std::string& path, const Tensor& target, const Tensor& source) {
  check_fits(path, target, source);
  if (transfer_ == Transfer::kAssign) return replace(target, source);
  const Untracked untracked(target);
  const Device device = device_.value_or(target.device());
  if (target.is_quantized() || is_placeholder(target)) {
    return replace(target, take(source).to(device));
  }
  if (target.is_encoded()) return replace(target, take(source).to(device, target.scalar_type()));

  const bool stays =
      device.type() == target.device().type() && (!device.has_index() || device == target.device());
  if (stays && (transfer_ == Transfer::kCopy || shares_memory(target)))
    return overwrite(target, source);
  const bool is_ready = stays && source.device() == target.device() &&
                        source.scalar_type() == target.scalar_type() &&
                        source.strides() == target.strides() && can_move(source);
  replace(target, is_ready ? source : at::empty_like(target, device).copy_(source));
}

void Loading::replace(const Tensor& target, const Tensor& source) {
  const Untracked untracked(target);
  Tensor before = target.detach();
  target.set_data(source);
  // A graph that has saved the target must notice.
  target.unsafeGetTensorImpl()->bump_version();
  if (log_) log_->writes.push_back({target, std::move(before), /*is_in_place=*/false});
}

void Loading::overwrite(const Tensor& target, const Tensor& source) {
  Tensor before = log_ ? target.clone() : Tensor();
  target.copy_(source);
  if (log_) log_->writes.push_back({target, std::move(before), /*is_in_place=*/true});
}

void Loading::undo(const Write& write) {
  const Untracked untracked(write.target);
  write.is_in_place ? void(write.target.copy_(write.before)) : write.target.set_data(write.before);
}

void Loading::note_read(const std::string& path) {
  if (log_) log_->read.insert(path);
}

void Loading::note_missing(std::string path, const Tensor& target) {
  log_->missing.emplace_back(std::move(path), target);
}

// Files often hold a tied tensor under only one of its names. Those from before PyTorch 0.4.1,
// among them many pretrained models, lack batch normalization's counter.
std::vector<std::string> Loading::missing_keys() const {
  std::unordered_set<const TensorImpl*> written;
  for (const Write& write : log_->writes) written.insert(write.target.unsafeGetTensorImpl());
  std::vector<std::string> keys;
  for (const auto& [path, target] : log_->missing) {
    if (written.contains(target.unsafeGetTensorImpl())) continue;
    if (!("." + path).ends_with(".num_batches_tracked")) keys.push_back(path);
  }
  return keys;
}

std::vector<std::string> Loading::unread_keys() const {
  std::vector<std::string> keys;
  for_each_leaf(log_->root, [&](const std::string& key, const IValue& leaf) {
    std::string path = dotted(log_->root_path, key);
    if (leaf.isTensor() && !log_->read.contains(path)) keys.push_back(std::move(path));
  });
  return keys;
}

void Loading::check_missing() const {
  if (!log_ || log_->refuse == Refuse::kNothing) return;
  const std::vector<std::string> missing = missing_keys();
  if (missing.empty()) return;
  fail(str("Missing key(s): No such serialized tensor ", quote(missing),
           "; of those that there are, it has not used ", quote(unread_keys())));
}

void Loading::attempt(function_ref<void()> steps) {
  const size_t writes = log_->writes.size(), missing = log_->missing.size();
  try {
    steps();
  } catch (...) {
    log_->missing.resize(missing);
    for (; log_->writes.size() > writes; log_->writes.pop_back()) undo(log_->writes.back());
    throw;
  }
}

IncompatibleKeys Loading::transact(function_ref<void()> steps, Refuse refuse, IValue root,
                                   std::string root_path) {
  log_ = Log{refuse, std::move(root), std::move(root_path)};
  const absl::Cleanup end = [&] { log_.reset(); };
  IncompatibleKeys keys;
  attempt([&] {
    steps();
    check_missing();
    if (refuse == Refuse::kMissing) return;
    keys = {missing_keys(), unread_keys()};
    if (refuse == Refuse::kMissingAndUnexpected && !keys.unexpected_keys.empty()) {
      fail("Unexpected key(s): " + quote(keys.unexpected_keys));
    }
  });
  return keys;
}

}  // namespace torch::serialize::detail
