#include <cmath>

#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

const Registration kSorting([](Table& t) {
  // LibTorch orders ties as it likes unless asked for a stable sort, and half types make ties.
  constexpr unsigned kDistinct = kFullPrecision | kIntegers;
  const Input awkward =
      Input{2, 150}.holding({1, NAN, -0.0, 0, -INFINITY, 1, INFINITY, -NAN, -2, 0, -1}).constant();
  const std::optional<bool> stable = true;
  for (bool descending : {false, true}) {
    for (int64_t dim : {0, -1}) {
      t.add("sort", {{3, 7}}, FORMS(sort, dim, descending))
          .out(CALL(torch::sort_out(x.out[0], x.out[1], x[0], dim, descending)))
          .also({{}})
          .also({{0, 3}})
          .also({{2, 3, 4}})
          .dtypes(kDistinct);
      t.add("sort_stable", {{3, 7}}, FORMS(sort, stable, dim, descending))
          .out(CALL(torch::sort_out(x.out[0], x.out[1], x[0], stable, dim, descending)))
          .also({Input{2, 150}.constant()})
          .also({{130, 101}})
          .dtypes(kAllTypes);
      t.add("sort_stable", {awkward}, FORMS(sort, stable, dim, descending));
      t.add("argsort", {{3, 7}}, CALL(x[0].argsort(dim, descending))).dtypes(kDistinct);
      t.add("argsort_stable", {{3, 7}}, FORMS(argsort, true, dim, descending)).dtypes(kAllTypes);
    }
    for (int64_t k : {0, 1, 3}) {
      t.add("topk", {{2, 5, 3}}, FORMS(topk, k, 1, descending))
          .out(CALL(torch::topk_out(x.out[0], x.out[1], x[0], k, 1, descending)))
          .also({{0, 3}})
          .also({Input{1, 140}.constant()})
          .dtypes(kDistinct);
    }
    t.add("topk", {{40, 400}}, FORMS(topk, 50, -1, descending)).dtypes(kDoubles);
    t.add("topk", {values({1, NAN, -INFINITY, 3}).constant()}, FORMS(topk, 2, 0, descending));
  }
  t.add("topk", {{}}, FORMS(topk, 1));
});

}  // namespace
}  // namespace samples
