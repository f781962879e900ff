#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

struct PoolWindow {
  int64_t kernel[2], stride[2], padding[2], dilation[2];
  bool ceil_mode;
};

constexpr PoolWindow kPoolWindows[] = {
    {{2, 2}, {2, 2}, {0, 0}, {1, 1}, false}, {{2, 2}, {2, 2}, {0, 0}, {1, 1}, true},
    {{3, 3}, {2, 2}, {1, 1}, {1, 1}, false}, {{3, 2}, {1, 3}, {1, 0}, {1, 1}, true},
    {{2, 3}, {3, 2}, {1, 1}, {2, 2}, true},
};

Tensor pool_input(const Tensor& image, bool channels_last) {
  return channels_last ? image.contiguous(torch::MemoryFormat::ChannelsLast) : image;
}

const Registration kMaxPoolSamples([](Table& t) {
  for (const PoolWindow& w : kPoolWindows) {
    t.add("max_pool2d_with_indices", {{2, 2, 5, 7}},
          CALL(torch::max_pool2d_with_indices(x[0], w.kernel, w.stride, w.padding, w.dilation,
                                              w.ceil_mode)))
        .out(CALL(torch::max_pool2d_with_indices_out(x.out[0], x.out[1], x[0], w.kernel, w.stride,
                                                     w.padding, w.dilation, w.ceil_mode)))
        .also({{2, 4, 6}})
        .also({{0, 2, 4, 4}})
        .dtypes(kNumbers);
    for (bool last : {false, true}) {
      t.add("max_pool2d", {{1, 3, 4, 6}},
            CALL(torch::max_pool2d(pool_input(x[0], last), w.kernel, w.stride, w.padding,
                                   w.dilation, w.ceil_mode)))
          .also({{3, 19, 21, 70}});
    }
    t.add("max_pool1d", {{2, 3, 9}},
          CALL(torch::max_pool1d(x[0], w.kernel[1], w.stride[1], w.padding[1], w.dilation[1],
                                 w.ceil_mode)))
        .also({{2, 41}});
    t.add("max_pool1d_with_indices", {{2, 3, 9}},
          CALL(torch::max_pool1d_with_indices(x[0], w.kernel[1], w.stride[1], w.padding[1],
                                              w.dilation[1], w.ceil_mode)));
  }
  t.add("max_pool2d", {{1, 2, 2, 2}}, CALL(torch::max_pool2d(x[0], 2))).also({{8, 16, 28, 28}});
  // These windows have too many taps to number in a byte.
  for (bool last : {false, true}) {
    t.add("max_pool2d_with_indices", {{2, 3, 30, 31}},
          CALL(torch::max_pool2d_with_indices(pool_input(x[0], last), {18, 17}, 5, 3)));
  }
});

const Registration kAvgPoolSamples([](Table& t) {
  for (const PoolWindow& w : kPoolWindows) {
    for (bool pad : {false, true}) {
      t.add("avg_pool2d", {{2, 2, 5, 7}},
            FORMS(avg_pool2d, w.kernel, w.stride, w.padding, w.ceil_mode, pad))
          .also({{2, 4, 6}})
          .also({{0, 2, 4, 4}});
      t.add("avg_pool1d", {{2, 3, 9}},
            FORMS(avg_pool1d, w.kernel[1], w.stride[1], w.padding[1], w.ceil_mode, pad))
          .also({{2, 41}});
    }
  }
  t.add("avg_pool2d", {{1, 2, 5, 7}}, FORMS(avg_pool2d, 3, 2, 1, true, true, -5));
  for (bool last : {false, true}) {
    t.add("avg_pool2d", {{1, 3, 4, 6}}, CALL(torch::avg_pool2d(pool_input(x[0], last), 3, 2, 1)))
        .also({{3, 19, 21, 70}});
    t.add("adaptive_avg_pool2d", {{2, 3, 4, 5}},
          CALL(torch::adaptive_avg_pool2d(pool_input(x[0], last), {1, 1})))
        .also({{2, 19, 8, 8}})
        .also({{1, 2, 150, 300}});
  }
  t.add("adaptive_avg_pool2d", {{2, 2, 5, 7}}, FORMS(adaptive_avg_pool2d, {3, 4}))
      .also({{2, 2, 3}})
      .also({{0, 2, 4, 4}})
      .also({{2, 5, 67, 110}});
  t.add("adaptive_avg_pool1d", {{2, 3, 10}}, FORMS(adaptive_avg_pool1d, 4))
      .also({{3, 3}})
      .also({{2, 20001}});
});

const Registration kUpsampleSamples([](Table& t) {
  using Factors = torch::ArrayRef<double>;
  using torch::nullopt;
  static constexpr double kFactors[] = {1.5, 2.5, 0.75};

  t.add("upsample_nearest1d", {{2, 2, 5}}, FORMS(upsample_nearest1d, IntArrayRef({12})))
      .also({{1, 2, 31}});
  t.add("upsample_nearest2d", {{2, 2, 3, 5}}, FORMS(upsample_nearest2d, IntArrayRef({6, 7})))
      .also({{1, 1, 14, 26}})
      .also({{0, 2, 3, 3}})
      .dtypes(kFloating | kBytes);
  t.add("upsample_nearest2d", {{1, 2, 3, 5}},
        FORMS(upsample_nearest2d, IntArrayRef({7, 8}), 2.5, 1.75));
  t.add("upsample_nearest3d", {{1, 2, 2, 3, 5}}, FORMS(upsample_nearest3d, IntArrayRef({5, 6, 4})));
  t.add("upsample_nearest1d_vec", {{2, 2, 5}},
        FORMS(upsample_nearest1d, nullopt, Factors(kFactors, 1)));
  t.add("upsample_nearest2d_vec", {{1, 2, 3, 5}},
        FORMS(upsample_nearest2d, nullopt, Factors(kFactors, 2)));
  t.add("upsample_nearest2d_vec", {{1, 2, 3, 5}},
        CALL(torch::upsample_nearest2d(x[0], torch::OptionalIntArrayRef({4, 9}),
                                       std::optional<Factors>())));
  t.add("upsample_nearest3d_vec", {{1, 2, 2, 3, 5}},
        FORMS(upsample_nearest3d, nullopt, Factors(kFactors)));

  for (bool align : {false, true}) {
    t.add("upsample_linear1d", {{2, 2, 5}}, FORMS(upsample_linear1d, IntArrayRef({12}), align))
        .also({{1, 2, 31}})
        .also({{1, 2, 1}});
    t.add("upsample_bilinear2d", {{2, 2, 3, 5}},
          FORMS(upsample_bilinear2d, IntArrayRef({7, 4}), align))
        .also({{1, 1, 7, 1}});
    t.add("upsample_bicubic2d", {{1, 2, 4, 6}},
          FORMS(upsample_bicubic2d, IntArrayRef({9, 4}), align))
        .also({{1, 1, 1, 2}});
    t.add("upsample_trilinear3d", {{1, 2, 2, 3, 5}},
          FORMS(upsample_trilinear3d, IntArrayRef({5, 1, 7}), align));
    t.add("upsample_linear1d_vec", {{2, 2, 5}},
          FORMS(upsample_linear1d, nullopt, align, Factors(kFactors, 1)));
    t.add("upsample_bilinear2d_vec", {{1, 2, 3, 5}},
          FORMS(upsample_bilinear2d, nullopt, align, Factors(kFactors, 2)));
    t.add("upsample_bicubic2d_vec", {{1, 2, 3, 5}},
          FORMS(upsample_bicubic2d, nullopt, align, Factors(kFactors, 2)));
    t.add("upsample_trilinear3d_vec", {{1, 2, 2, 3, 5}},
          FORMS(upsample_trilinear3d, nullopt, align, Factors(kFactors)));
  }
  for (bool last : {false, true}) {
    t.add("upsample_bilinear2d", {{2, 3, 24, 40}},
          CALL(torch::upsample_bilinear2d(pool_input(x[0], last), IntArrayRef({48, 160}), false)))
        .also({{1, 19, 12, 20}});
  }
  t.add("upsample_trilinear3d", {{2, 19, 5, 6, 7}},
        CALL(torch::upsample_trilinear3d(x[0].contiguous(torch::MemoryFormat::ChannelsLast3d),
                                         IntArrayRef({10, 12, 14}), false)));
});

}  // namespace
}  // namespace samples
