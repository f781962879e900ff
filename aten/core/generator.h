#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "taper/aten/core/array_ref.h"
#include "taper/aten/core/device.h"
#include "taper/aten/core/error.h"

namespace c10 {

/// The seed of a generator that was given none. It is PyTorch's.
inline constexpr uint64_t default_rng_seed_val = 67280421310721;

/// The state of one stream of random numbers. Each device type derives its own.
class GeneratorImpl {
 public:
  explicit GeneratorImpl(Device device) : device_(device) {}
  GeneratorImpl(const GeneratorImpl&) = delete;
  GeneratorImpl& operator=(const GeneratorImpl&) = delete;
  virtual ~GeneratorImpl();

  /// Restarts the stream from `seed`.
  virtual void set_current_seed(uint64_t seed) = 0;
  /// The seed that the stream started from.
  virtual uint64_t current_seed() const = 0;
  /// A generator that continues from the same point, independently.
  virtual std::shared_ptr<GeneratorImpl> clone() const = 0;
  /// Where the stream is, as bytes for a checkpoint. These two throw unless they are overridden.
  virtual std::vector<uint8_t> state() const;
  virtual void set_state(ArrayRef<uint8_t> bytes);

  Device device() const { return device_; }

  /// A `Draw` holds this. The methods do not lock it.
  std::mutex& mutex() { return mutex_; }

 private:
  Device device_;
  std::mutex mutex_;
};

}  // namespace c10

namespace at {

class Tensor;

/// A handle to a stream of random numbers. Copies share the stream.
class Generator {
 public:
  /// An undefined generator. Ops take it to mean the device's default one.
  Generator() = default;
  explicit Generator(std::shared_ptr<GeneratorImpl> impl) : impl_(std::move(impl)) {}

  bool defined() const { return impl_ != nullptr; }
  Device device() const { return impl().device(); }

  /// Restarts the stream from `seed`.
  void set_current_seed(uint64_t seed) const { impl().set_current_seed(seed); }
  /// The seed that the stream started from.
  uint64_t current_seed() const { return impl().current_seed(); }
  /// Restarts the stream from a seed that the system supplies, and returns that seed.
  uint64_t seed() const;
  /// A generator that continues from the same point, independently.
  Generator clone() const { return Generator(impl().clone()); }
  /// Where the stream is, as a tensor of bytes in PyTorch's layout.
  Tensor get_state() const;
  /// Goes back to where `get_state` was called.
  void set_state(const Tensor& state) const;

  /// Hold this to call the methods above while other threads may be drawing.
  std::mutex& mutex() const { return impl().mutex(); }

  /// The implementation, which must be an `Impl`.
  template <class Impl>
  Impl* get() const {
    auto* derived = dynamic_cast<Impl*>(&impl());
    TORCH_CHECK(derived != nullptr, "Expected a '", Impl::device_type(),
                "' device type for generator but found '", device().type(), "'");
    return derived;
  }
  GeneratorImpl* unsafeGetGeneratorImpl() const { return impl_.get(); }

  friend bool operator==(const Generator& a, const Generator& b) { return a.impl_ == b.impl_; }
  friend bool operator!=(const Generator& a, const Generator& b) { return a.impl_ != b.impl_; }

 private:
  GeneratorImpl& impl() const;

  std::shared_ptr<GeneratorImpl> impl_;
};

/// A generator over a new `Impl(args...)`.
template <class Impl, class... Args>
Generator make_generator(Args&&... args) {
  return Generator(std::make_shared<Impl>(std::forward<Args>(args)...));
}

namespace detail {

/// The generator that CPU ops draw from when they are given none.
const Generator& getDefaultCPUGenerator();

/// A new CPU generator.
Generator createCPUGenerator(uint64_t seed = default_rng_seed_val);

}  // namespace detail
}  // namespace at
