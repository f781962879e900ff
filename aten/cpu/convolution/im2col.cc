#include "taper/aten/cpu/convolution/im2col.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/convolution/chunked_sum.h"
#include "taper/aten/cpu/convolution/padded_image.h"
#include "taper/aten/cpu/matmul/gemm.h"
#include "taper/aten/cpu/matmul/matrix_copy.h"
#include "taper/aten/cpu/scratch.h"

namespace at::cpu::im2col {
namespace {

// Unfolded patches stay in the second-level cache, unless that leaves too few to reuse the weight.
constexpr int64_t kPatchBytes = 192 << 10;
constexpr int64_t kMinPatches = 192;

/// A convolution as one matrix product per group of each image. That pair is a "unit".
template <class T>
class Layout {
 public:
  explicit Layout(const ConvProblem& p) : p_(p), filters_(p.out_channels / p.groups) {
    const int64_t limit = std::max<int64_t>(kMinPatches, kPatchBytes / sizeof(T) / p.patch_size());
    const auto evenly = [](int64_t count, int64_t most) {
      return blocks_covering(count, blocks_covering(count, most));
    };
    box_width_ = evenly(p.output[2], limit);
    box_height_ = box_width_ < p.output[2] ? 1 : evenly(p.output[1], limit / box_width_);
  }

  /// The number of items, of `units` each, that keep a thread busy.
  int64_t grain(int64_t units) const {
    return std::max<int64_t>(
        1, kWorkPerThread / units / filters_ / p_.patch_size() / volume(p_.output));
  }

  /// A unit's input, as [channels, positions].
  template <class Element>
  Matrix<Element> input(Element* batch, int64_t unit) const {
    return channels_of(inputs_of(p_).image(batch, unit / p_.groups), unit);
  }

  /// A unit's output, as [filters, positions].
  template <class Element>
  Matrix<Element> output(Element* batch, int64_t unit) const {
    return channels_of(outputs_of(p_).image(batch, unit / p_.groups), unit);
  }

  /// A unit's weight, as [filters, patch].
  template <class Element>
  Matrix<Element> weight(Element* weight, int64_t unit) const {
    return row_major(weight + unit % p_.groups * filters_ * p_.patch_size(), filters_,
                     p_.patch_size());
  }

  /// A unit's bias, repeated as [filters, positions].
  Matrix<const T> bias(const T* bias, int64_t unit) const {
    return {bias ? bias + unit % p_.groups * filters_ : nullptr, filters_, volume(p_.output), 1, 0};
  }

  Scratch<T> allocate_patches() const {
    return Scratch<T>(p_.patch_size() * box_height_ * box_width_);
  }

  /// Calls `visit(box, patches, columns)` for boxes that cover the output. `patches` lies in
  /// `buffer`, and `columns(matrix)` selects the positions of the box.
  template <class Visit>
  void for_each_box(const Scratch<T>& buffer, Visit visit) const {
    const auto [depth, height, width] = p_.output;
    for (int64_t z = 0; z < depth; ++z) {
      for (int64_t y = 0; y < height; y += box_height_) {
        for (int64_t x = 0; x < width; x += box_width_) {
          const OutputBox box = {z, y, x, std::min(box_height_, height - y),
                                 std::min(box_width_, width - x)};
          const int64_t first = (z * height + y) * width + x, count = box.height * box.width;
          visit(box, row_major(buffer.data(), p_.patch_size(), count),
                [&](auto matrix) { return matrix.block(0, first, filters_, count); });
        }
      }
    }
  }

 private:
  template <class Element>
  Matrix<Element> channels_of(Matrix<Element> image, int64_t unit) const {
    const int64_t count = image.rows / p_.groups;
    return image.block(unit % p_.groups * count, 0, count, image.cols);
  }

  const ConvProblem& p_;
  int64_t filters_;
  int64_t box_height_;
  int64_t box_width_;
};

/// Handles images [begin, end), and stores their share of the weight's gradient if asked to.
template <class T>
void backward_range(const ConvProblem& p, const ConvBackward<T>& operands, int64_t begin,
                    int64_t end, T* grad_weight) {
  const Layout<T> layout(p);
  const Scratch<T> buffer = layout.allocate_patches();
  std::optional<PaddedImage<T>> input, grad_input;
  if (operands.grad_input) grad_input.emplace(p);
  // The gradient is summed transposed, so that `gemm` packs `grad_output` and not the patches,
  // which are usually several times larger.
  const int64_t filters = p.out_channels / p.groups;
  const Scratch<T> sums(grad_weight ? p.patch_size() * filters : 0);
  const Matrix<T> transposed = row_major(sums.data(), p.patch_size(), filters);
  if (grad_weight) input.emplace(p);

  for (int64_t group = 0; group < p.groups; ++group) {
    RunningSum<T> sum(sums.data(), p.patch_size() * filters);
    for (int64_t unit = begin * p.groups + group; unit < end * p.groups; unit += p.groups) {
      if (input) input->load(layout.input(operands.input, unit));
      layout.for_each_box(buffer, [&](const OutputBox& box, Matrix<T> patches, auto columns) {
        const Matrix<const T> grad = columns(layout.output(operands.grad_output, unit));
        if (input) {
          input->unfold(patches, box);
          gemm<T>({.c = transposed,
                   .a = patches,
                   .b = grad.t(),
                   .addend = transposed,
                   .beta = sum.next_beta()});
        }
        if (grad_input) {
          gemm<T>({.c = patches, .a = layout.weight(operands.weight, unit).t(), .b = grad});
          grad_input->fold(patches, box);
        }
      });
      if (grad_input) {
        grad_input->store(layout.input(operands.grad_input, unit));
        grad_input->clear();
      }
    }
    sum.finish();
    if (grad_weight) copy_matrix<T>(layout.weight(grad_weight, group), transposed.t());
  }
}

}  // namespace

template <class T>
void forward(const ConvProblem& p, const ConvForward<T>& operands) {
  const Layout<T> layout(p);
  parallel_for(0, p.batch * p.groups, layout.grain(1), [&](int64_t begin, int64_t end) {
    const Scratch<T> buffer = layout.allocate_patches();
    PaddedImage<T> input(p);
    for (int64_t unit = begin; unit < end; ++unit) {
      input.load(layout.input(operands.input, unit));
      layout.for_each_box(buffer, [&](const OutputBox& box, Matrix<T> patches, auto columns) {
        input.unfold(patches, box);
        gemm<T>({.c = columns(layout.output(operands.output, unit)),
                 .a = layout.weight(operands.weight, unit),
                 .b = patches,
                 .addend = columns(layout.bias(operands.bias, unit))});
      });
    }
  });
}

template <class T>
void backward(const ConvProblem& p, const ConvBackward<T>& operands) {
  // A partial sum costs about as much as a few hundred output positions.
  const int64_t chunk_images =
      std::max(Layout<T>(p).grain(p.groups), blocks_covering(1024, volume(p.output)));
  chunked_sum(operands.grad_weight, p.out_channels * p.patch_size(), p.batch,
              p.batch / chunk_images, [&](int64_t begin, int64_t end, T* grad_weight) {
                backward_range(p, operands, begin, end, grad_weight);
              });
}

template void forward(const ConvProblem&, const ConvForward<float>&);
template void forward(const ConvProblem&, const ConvForward<double>&);
template void forward(const ConvProblem&, const ConvForward<uint64_t>&);
template void backward(const ConvProblem&, const ConvBackward<float>&);
template void backward(const ConvProblem&, const ConvBackward<double>&);
template void backward(const ConvProblem&, const ConvBackward<uint64_t>&);

}  // namespace at::cpu::im2col
