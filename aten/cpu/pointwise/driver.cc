#include "taper/aten/cpu/pointwise/driver.h"

#include <algorithm>

#include "taper/aten/core/parallel.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/strided_loop.h"

namespace at::cpu::pointwise {
namespace {

// The strided loop also walks the output.
constexpr size_t kMaxOperands = StridedLoop::kMaxOperands - 1;

// Small enough that the tiles of all operands stay in the L1 cache.
constexpr int64_t kTileElements = 512;

// Each is a few microseconds of work, which is about what it costs to wake a thread.
constexpr int64_t kFastGrain = 32768;
constexpr int64_t kSlowGrain = 4096;

// Room for one element of any type that a loop reads.
union Number {
  bool as_bool;
  int64_t as_long;
  float as_float;
  double as_double;
};

struct alignas(64) Tile {
  Number elements[kTileElements];
};

[[gnu::noinline]] bool holds_zero(const char* op, const Operand& operand) {
  if (!operand.is_tensor()) return !operand.scalar().toBool();
  const TensorBase& tensor = operand.tensor();
  const StridedLoop rows(tensor.sizes(), {tensor});
  bool found = false;
  visit_storable(tensor.scalar_type(), op, [&]<class T>() {
    rows.for_each_row([&](char* const* row, int64_t n) {
      const auto* values = reinterpret_cast<const T*>(row[0]);
      for (int64_t i = 0; i < n; ++i) found |= values[i * rows.stride(0)] == T();
    });
  });
  return found;
}

// One run of a kernel, with the loop for its compute type.
class Launch {
 public:
  Launch(const Kernel& kernel, const TensorBase& out, ArrayRef<Operand> operands,
         ScalarType compute)
      : kernel_(kernel), out_(out), operands_(operands), compute_(compute) {
    if (compute_type(compute) == kFloat) {
      choose(kFloat, kernel.on_float);
    } else if (compute == kDouble) {
      choose(kDouble, kernel.on_double);
    } else if (compute == kBool) {
      choose(kBool, kernel.on_bool);
    } else if (isIntegralType(compute) && compute != kUInt64) {
      choose(kLong, kernel.on_long);
    }
    if (loop_ == nullptr) fail_dtype(kernel.op, compute);
    TORCH_INTERNAL_ASSERT(operands.size() <= kMaxOperands);
  }

  // Runs the loop straight over the tensors' memory, if their layouts and dtypes allow it.
  bool try_flat() const {
    const TensorImpl& out = out_.impl();
    if (!out.is_contiguous() || out.scalar_type() != written_type() || compute_ != lane_type_) {
      return false;
    }
    Number numbers[kMaxOperands];
    Source sources[kMaxOperands];
    for (size_t k = 0; k < operands_.size(); ++k) {
      if (!operands_[k].is_tensor()) {
        numbers[k] = to_lane(operands_[k].scalar());
        sources[k] = {&numbers[k], true};
        continue;
      }
      const TensorImpl& tensor = operands_[k].tensor().impl();
      const bool matches = tensor.numel() == out.numel();
      if (!tensor.is_contiguous() || tensor.scalar_type() != read_type(k) ||
          (!matches && tensor.numel() != 1)) {
        return false;
      }
      sources[k] = {tensor.data(), !matches};
    }
    if (out.numel() <= grain()) {
      loop_(out.data(), sources, out.numel());
    } else {
      split_flat(sources);
    }
    return true;
  }

  // Runs the loop row by row. What it cannot use in place passes through a tile.
  [[gnu::noinline]] void run_strided() const {
    Number numbers[kMaxOperands];
    SmallVector<StridedOperand, StridedLoop::kMaxOperands> walked{out_};
    for (size_t k = 0; k < operands_.size(); ++k) {
      if (operands_[k].is_tensor()) {
        walked.push_back(operands_[k].tensor());
      } else {
        numbers[k] = to_lane(operands_[k].scalar());
        walked.push_back({&numbers[k], {}, {}, 0});
      }
    }
    const StridedLoop rows(out_.sizes(), walked);

    bool staged = !writes_in_place(rows);
    for (size_t k = 0; k < operands_.size(); ++k) staged |= !reads_in_place(rows, k);
    if (staged) {
      rows.parallel_for_each_row(kSlowGrain,
                                 [&](char* const* row, int64_t n) { run_tiles(rows, row, n); });
      return;
    }
    rows.parallel_for_each_row(grain(), [&](char* const* row, int64_t n) {
      Source sources[kMaxOperands];
      for (size_t k = 0; k < operands_.size(); ++k) {
        sources[k] = {row[k + 1], rows.stride(k + 1) == 0};
      }
      loop_(row[0], sources, n);
    });
  }

 private:
  void choose(ScalarType lane_type, Loop* loop) {
    lane_type_ = lane_type;
    loop_ = loop;
  }

  int64_t grain() const { return kernel_.cost == Cost::kArithmetic ? kFastGrain : kSlowGrain; }
  ScalarType read_type(size_t k) const { return (kernel_.masks >> k & 1) ? kBool : lane_type_; }
  ScalarType written_type() const { return kernel_.gives_mask ? kBool : lane_type_; }

  ScalarType stored_type(size_t k) const {
    return operands_[k].is_tensor() ? operands_[k].tensor().scalar_type() : lane_type_;
  }

  // A half 0.1 equals the number 0.1 only once that has been rounded to half as well.
  ScalarType operand_precision(size_t k) const {
    return kernel_.gives_mask && isReducedFloatingType(compute_) ? compute_ : read_type(k);
  }

  // A result wraps or rounds in the compute type even if `out` is wider.
  ScalarType result_precision() const { return kernel_.gives_mask ? kBool : compute_; }

  bool reads_in_place(const StridedLoop& rows, size_t k) const {
    return rows.stride(k + 1) <= 1 && stored_type(k) == read_type(k) &&
           operand_precision(k) == read_type(k);
  }

  bool writes_in_place(const StridedLoop& rows) const {
    return rows.stride(0) <= 1 && out_.scalar_type() == written_type() &&
           result_precision() == written_type();
  }

  Number to_lane(const Scalar& value) const {
    // Scalar::toFloat refuses a huge number, which in arithmetic is an infinity.
    if (lane_type_ == kFloat) return {.as_float = static_cast<float>(value.toDouble())};
    if (lane_type_ == kDouble) return {.as_double = value.toDouble()};
    if (lane_type_ == kLong) return {.as_long = value.toLong()};
    return {.as_bool = value.toBool()};
  }

  [[gnu::noinline]] void split_flat(const Source* sources) const {
    parallel_for(0, out_.numel(), grain(), [&](int64_t begin, int64_t end) {
      Source piece[kMaxOperands];
      for (size_t k = 0; k < operands_.size(); ++k) {
        const size_t skipped = sources[k].repeats ? 0 : begin * elementSize(read_type(k));
        piece[k] = {static_cast<const char*>(sources[k].data) + skipped, sources[k].repeats};
      }
      loop_(static_cast<char*>(out_.data_ptr()) + begin * out_.itemsize(), piece, end - begin);
    });
  }

  void run_tiles(const StridedLoop& rows, char* const* row, int64_t length) const {
    Tile tiles[kMaxOperands], result;
    Source sources[kMaxOperands];
    for (int64_t first = 0; first < length; first += kTileElements) {
      const int64_t n = std::min(kTileElements, length - first);
      for (size_t k = 0; k < operands_.size(); ++k) {
        const int64_t stride = rows.stride(k + 1);
        sources[k] = {row[k + 1] + first * stride * elementSize(stored_type(k)), stride == 0};
        if (reads_in_place(rows, k)) continue;
        convert_via(operand_precision(k), &tiles[k], read_type(k), 1, sources[k].data,
                    stored_type(k), stride, stride == 0 ? 1 : n);
        sources[k].data = &tiles[k];
      }
      char* out = row[0] + first * rows.stride(0) * out_.itemsize();
      if (writes_in_place(rows)) {
        loop_(out, sources, n);
      } else {
        loop_(&result, sources, n);
        convert_via(result_precision(), out, out_.scalar_type(), rows.stride(0), &result,
                    written_type(), 1, n);
      }
    }
  }

  // Converts at most one tile of elements, as if by way of the type `via`.
  static void convert_via(ScalarType via, void* to, ScalarType to_type, int64_t to_stride,
                          const void* from, ScalarType from_type, int64_t from_stride, int64_t n) {
    if (via == to_type || via == from_type) {
      convert(to, to_type, to_stride, from, from_type, from_stride, n);
    } else {
      Tile between;
      convert(&between, via, 1, from, from_type, from_stride, n);
      convert(to, to_type, to_stride, &between, via, 1, n);
    }
  }

  const Kernel& kernel_;
  const TensorBase& out_;
  ArrayRef<Operand> operands_;
  ScalarType compute_;
  ScalarType lane_type_ = ScalarType::Undefined;
  Loop* loop_ = nullptr;
};

}  // namespace

void run(const Kernel& kernel, const TensorBase& out, ArrayRef<Operand> operands,
         ScalarType compute) {
  const Launch launch(kernel, out, operands, compute);
  if (out.numel() == 0) return;
  if (kernel.divisor >= 0 && !isFloatingType(compute)) {
    TORCH_CHECK(!holds_zero(kernel.op, operands[kernel.divisor]), kernel.op,
                ": ZeroDivisionError: an integer divisor is zero; convert to a floating type to "
                "get infinity or NaN instead");
  }
  if (!launch.try_flat()) launch.run_strided();
}

}  // namespace at::cpu::pointwise
