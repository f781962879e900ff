#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

Tensor norm_input(const Tensor& input, bool channels_last) {
  if (!channels_last || input.dim() < 4) return input;
  return input.contiguous(input.dim() == 4 ? torch::MemoryFormat::ChannelsLast
                                           : torch::MemoryFormat::ChannelsLast3d);
}

const Registration kBatchNormSamples([](Table& t) {
  const std::vector<int64_t> shapes[] = {
      {5, 3},       {7, 1},          {3, 2, 11},      {2, 19, 2, 2},
      {2, 3, 1, 1}, {2, 2, 3, 2, 2}, {9, 19, 21, 23}, {2000, 37},
  };
  for (const std::vector<int64_t>& shape : shapes) {
    const Input input(shape);
    const Input vector{shape[1]};
    for (bool training : {false, true}) {
      const Input mean = training ? vector.written() : vector.constant();
      for (bool last : {false, true}) {
        if (last && shape.size() < 4) continue;
        t.add("batch_norm", {input, vector, vector, mean, mean.in(0.25, 4)},
              CALL(torch::batch_norm(norm_input(x[0], last), x[1], x[2], x[3], x[4], training, 0.3,
                                     1e-3, false)));
      }
    }
  }
  t.add("batch_norm", {{4, 3, 5}},
        CALL(torch::batch_norm(x[0], {}, {}, {}, {}, true, 0, 1e-5, false)));
  t.add("batch_norm", {{4, 3, 5}, {3}},
        CALL(torch::batch_norm(x[0], x[1], {}, {}, {}, true, 0, 1e-5, false)));
  t.add("batch_norm", {Input{4, 3, 5}.constant(), {3}},
        CALL(torch::batch_norm(x[0], {}, x[1], {}, {}, true, 0, 1e-5, false)));
  t.add("batch_norm", {{1, 3}, Input{3}.constant(), positives({3}).constant()},
        CALL(torch::batch_norm(x[0], {}, {}, x[1], x[2], false, 0, 1e-5, false)));
});

const Registration kLayerNormSamples([](Table& t) {
  t.add("layer_norm", {{3, 7}, {7}, {7}}, CALL(torch::layer_norm(x[0], x[1].sizes(), x[1], x[2])))
      .also({{37}, {37}, {37}})
      .also({{2, 2, 3, 5}, {3, 5}, {3, 5}})
      .also({{0, 4}, {4}, {4}})
      .also({{700, 131}, {131}, {131}});
  t.add("layer_norm", {{3, 9}}, CALL(torch::layer_norm(x[0], x[0].size(-1), {}, {}, 0.1)))
      .also({{3, 0}})
      .also({{5, 20011}});
  t.add("layer_norm", {{3, 9}, {9}}, CALL(torch::layer_norm(x[0], 9, x[1])));
  t.add("layer_norm", {Input{3, 9}.constant(), {9}}, CALL(torch::layer_norm(x[0], 9, {}, x[1])));

  for (bool last : {false, true}) {
    t.add("group_norm", {{2, 6, 2, 3}, {6}, {6}},
          CALL(torch::group_norm(norm_input(x[0], last), 2, x[1], x[2])))
        .also({{3, 8}, {8}, {8}})
        .also({{4, 20, 23, 25}, {20}, {20}});
  }
  t.add("group_norm", {{2, 6, 5}}, CALL(torch::group_norm(x[0], 3, {}, {}, 0.1))).also({{0, 6, 5}});
});

}  // namespace
}  // namespace samples
