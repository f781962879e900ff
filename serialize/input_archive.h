#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/ops/ivalue.h"

namespace torch::serialize {
namespace detail {

class KeyTable;
class Loading;
class Source;

}  // namespace detail

/// The keys that a load wanted and did not find, and those that it found and did not want.
struct IncompatibleKeys {
  std::vector<std::string> missing_keys, unexpected_keys;
};

/// Which of those a load refuses.
enum class Refuse : uint8_t { kNothing, kMissing, kMissingAndUnexpected };

/// What becomes of an archive's tensors when they are loaded into others.
enum class Transfer : uint8_t {
  kCopy,
  /// Each is read once, so its memory is handed over where that is as good as a copy.
  kMove,
  /// Its memory is handed over always, and with it its dtype and device.
  kAssign,
};

/// The named values of a file, in any format that Taper reads.
///
/// The keys "a.x" and "a.y" are also a nested archive "a". A list has the keys "0", "1" and so on,
/// and a lone value has "0".
class InputArchive final {
 public:
  using ReadFunction = std::function<size_t(uint64_t offset, void* buffer, size_t count)>;

  InputArchive();
  /// An archive of `value`. Errors begin with `name`.
  explicit InputArchive(IValue value, std::string name = "load");
  InputArchive(InputArchive&& other) noexcept;
  InputArchive& operator=(InputArchive&& other) noexcept;
  ~InputArchive();

  /// Each reads and checks a whole file. Tensors go to `device`, or else to where they were saved
  /// from if this machine has it, or else to the CPU.
  void load_from(const std::string& filename, std::optional<Device> device = std::nullopt);
  void load_from(std::istream& stream, std::optional<Device> device = std::nullopt);
  void load_from(const char* data, size_t size, std::optional<Device> device = std::nullopt);
  void load_from(const ReadFunction& read, const std::function<size_t()>& size,
                 std::optional<Device> device = std::nullopt);

  /// Like `load_from`, but the aligned tensors of a safetensors file are not copied: they are
  /// mapped from it, and so nothing may write into that file while they live. `torch::save` does
  /// not.
  void map_from(const std::string& filename, std::optional<Device> device = std::nullopt);

  /// The keys, in the order of the file.
  std::vector<std::string> keys() const;
  bool contains(const std::string& key) const;

  /// Each reads the value of `key`, or returns false. A defined tensor keeps its identity, and a
  /// parameter its sizes and dtype too.
  bool try_read(const std::string& key, IValue& value) const;
  bool try_read(const std::string& key, Tensor& tensor, bool is_buffer = false) const;
  bool try_read(const std::string& key, InputArchive& nested) const;

  /// Likewise, but these throw if there is none.
  void read(const std::string& key, IValue& value) const;
  void read(const std::string& key, Tensor& tensor, bool is_buffer = false) const;
  void read(const std::string& key, InputArchive& nested) const;
  template <class... Ts>
  void operator()(Ts&&... arguments) const {
    read(std::forward<Ts>(arguments)...);
  }

  /// The value of `key` as a number, a string, a tensor of the caller's own, or an optional, a pair
  /// or a sequence of those. A number may have been saved as a tensor, and the other way round.
  template <class T>
  T get(const std::string& key) const {
    T value{};
    get_into(key, value);
    return value;
  }

  /// The nested archive `key`, which is empty if there is none.
  InputArchive child(const std::string& key) const;

  /// Gives `tensor` the values of `key`, which must have its sizes. It keeps its identity and
  /// dtype, and its device unless the file was loaded to one. Within `transact`, a missing key is
  /// reported at the end.
  void restore(const std::string& key, const Tensor& tensor) const;

  /// Runs `steps`, which read from this archive or nested ones. If they throw, or leave keys that
  /// it is to `refuse`, every tensor that they wrote to is as it was. A call within another leaves
  /// the keys to that one.
  IncompatibleKeys transact(function_ref<void()> steps, Refuse refuse = Refuse::kMissing) const;
  /// Throws now for the missing keys that `transact` is going to refuse.
  void check_missing() const;

  /// Applies to all the archives of this file.
  void set_transfer(Transfer transfer);

  /// Throws an error that names the file and `key`, and then says `fault`.
  [[noreturn]] void fail(const std::string& key, const std::string& fault) const;

  /// All that it holds.
  IValue value() const;

 private:
  void open(const std::string& name, function_ref<detail::Source()> source,
            std::optional<Device> device);
  const IValue* find(const std::string& key) const;
  const IValue& require(const std::string& key, const char* kind) const;
  [[noreturn]] void fail_missing(const std::string& key, const char* kind) const;
  std::string path_of(const std::string& key) const;
  /// The nested archive `key`, which must be a list or a tuple.
  InputArchive sequence(const std::string& key) const;
  Scalar number(const std::string& key) const;

  void get_into(const std::string& key, bool& value) const;
  void get_into(const std::string& key, int64_t& value) const;
  void get_into(const std::string& key, uint64_t& value) const;
  void get_into(const std::string& key, double& value) const;
  void get_into(const std::string& key, std::string& value) const;
  void get_into(const std::string& key, Tensor& value) const;
  void get_into(const std::string& key, IValue& value) const { read(key, value); }
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  void get_into(const std::string& key, T& value) const {
    value = Scalar(get<std::conditional_t<std::is_integral_v<T>, int64_t, double>>(key))
                .template to<T>();
  }
  template <class T>
  void get_into(const std::string& key, std::optional<T>& value) const {
    if (!contains(key) || !require(key, "IValue").isNone()) value = get<T>(key);
  }
  template <class A, class B>
  void get_into(const std::string& key, std::tuple<A, B>& pair) const {
    const InputArchive both = sequence(key);
    pair = {both.get<A>("0"), both.get<B>("1")};
  }
  template <class Sequence, class = decltype(std::declval<Sequence&>().emplace_back())>
  void get_into(const std::string& key, Sequence& values) const {
    const InputArchive elements = sequence(key);
    for (const std::string& index : elements.keys()) {
      values.push_back(elements.get<typename Sequence::value_type>(index));
    }
  }

  std::shared_ptr<detail::Loading> loading_;
  std::shared_ptr<const detail::KeyTable> table_;
  std::string table_path_;  // Where the table is in the file.
  std::string prefix_;      // What its keys begin with if they are this archive's.
};

}  // namespace torch::serialize
