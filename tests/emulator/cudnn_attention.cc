#include "taper/tests/emulator/cudnn_attention.h"

#include <algorithm>
#include <regex>
#include <string>

namespace emulator {
namespace {

using Step = Fusion::Step;
using Tensor = Fusion::Tensor;

bool is_half(const Tensor& tensor) {
  return tensor.type == CUDNN_DATA_HALF || tensor.type == CUDNN_DATA_BFLOAT16;
}

/// The names of the steps, with a star for each result that is stored.
std::string outline(const Fusion& fusion) {
  std::string text;
  for (const Step& step : fusion.steps) text += step.name + (step.output.is_virtual ? " " : "* ");
  return text;
}

/// Whether one of the last two dimensions is dense, and each run along it starts on 16 bytes.
bool has_aligned_rows(const Tensor& tensor) {
  const auto& [batch, head, row, column] = tensor.strides;
  return tensor.alignment % 16 == 0 && std::min(row, column) == 1 && batch % 8 == 0 &&
         head % 8 == 0 && std::max(row, column) % 8 == 0;
}

}  // namespace

bool is_supported_attention(const Fusion& fusion) {
  static const std::regex kForward(
      R"(matmul (mul )?(add )?(index index ge select )?max sub exp sum log add\*? div matmul\* )");
  static const std::regex kBackward(
      R"(mul sum mul\* matmul (mul )?(add )?sub (index index ge select )?exp )"
      R"(reshape (matmul\*|matmul sum\*) matmul sub mul (mul )?)"
      R"(reshape (matmul\*|matmul sum\*) reshape matmul\* identity\* )");
  const bool is_forward = std::regex_match(outline(fusion), kForward);
  if (!is_forward && !std::regex_match(outline(fusion), kBackward)) return false;

  const Step& scores = fusion.steps[is_forward ? 0 : 3];
  const Tensor &query = scores.inputs[0], &key_columns = scores.inputs[1];
  const Tensor& output = is_forward ? fusion.steps.back().output : fusion.steps[0].inputs[1];
  const auto is_head = [&](int64_t size) {
    return size % 8 == 0 && size <= (is_forward ? 256 : 128);
  };
  if (!is_half(query) || !is_head(query.sizes[3]) || !is_head(output.sizes[3])) return false;
  if (query.strides[3] != 1 || key_columns.strides[2] != 1 || output.strides[3] != 1) return false;
  if (!is_forward && (fusion.steps[0].inputs[0].strides != output.strides ||
                      scores.output.sizes[2] * scores.output.sizes[3] == 1)) {
    return false;
  }
  return std::ranges::all_of(fusion.tensors, [&](const auto& entry) {
    const Tensor& tensor = entry.second;
    if (tensor.is_virtual || tensor.is_by_value) return true;
    if (is_half(tensor)) return tensor.type == query.type && has_aligned_rows(tensor);
    // The only floats are a number for each query, and the sums of the query's gradient.
    const Fusion::Dims each_query = {query.sizes[0], query.sizes[1], query.sizes[2], 1};
    return tensor.sizes == each_query || tensor == fusion.steps.back().inputs[0];
  });
}

}  // namespace emulator
