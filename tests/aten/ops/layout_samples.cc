#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

void add_joins(Table& t) {
  for (int64_t dim : {0, 1, -1}) {
    t.add("cat", {{2, 3, 2}, {2, 3, 2}}, CALL(torch::cat({x[0], x[1], x[0]}, dim)))
        .out(CALL(torch::cat_out(x.out[0], {x[0], x[1], x[0]}, dim)))
        .also({{0}, {2, 1, 3}})
        .also({{40, 30, 25}, {40, 30, 25}})
        .dtypes(kAllTypes | kComplex);
    t.add("stack", {{2, 3}, {2, 3}}, CALL(torch::stack({x[0], x[1], x[0]}, dim)))
        .out(CALL(torch::stack_out(x.out[0], {x[0], x[1], x[0]}, dim)))
        .also({{0, 2}, {0, 2}})
        .also({{150, 201}, {150, 201}})
        .dtypes(kAllTypes | kComplex);
  }
  t.add("cat", {{2, 1, 2, 3}, {2, 3, 2, 3}}, CALL(torch::concat({x[0], x[1]}, 1)))
      .also({{2, 0}, {2, 3}})
      .also({{0}, {0}})
      .dtypes(kInexact);
  t.add("cat", {{2}, Input{3}.as(torch::kInt)}, CALL(torch::cat({x[0], x[1]})))
      .dtypes(kAllTypes | kComplex);
  t.add("stack", {Input(), Input().as(torch::kShort)}, CALL(torch::stack({x[0], x[1]})))
      .dtypes(kAllTypes | kComplex);
  t.add("hstack", {{2}, Input()}, CALL(torch::hstack({x[0], x[1]})))
      .also({{2, 1}, {2, 3}})
      .dtypes(kInexact);
  t.add("vstack", {{3}, {2, 3}}, CALL(torch::vstack({x[0], x[1]})))
      .also({Input(), {1}})
      .dtypes(kInexact);
}

void add_repetitions(Table& t) {
  t.add("repeat", {{2, 3}}, FORMS(repeat, {2, 1, 3}))
      .also({Input()})
      .also({{0, 1}})
      .dtypes(kAllTypes | kComplex);
  t.add("repeat", {{2, 3}}, FORMS(repeat, {0, 2})).dtypes(kInexact);
  t.add("repeat", {{2, 3}}, FORMS(repeat, {1, 1, 1})).dtypes(kInexact);
  t.add("repeat_interleave", {{2, 3}}, FORMS(repeat_interleave, 2))
      .also({Input()})
      .dtypes(kInexact);
  t.add("repeat_interleave", {{2, 3}}, FORMS(repeat_interleave, 3, 0, 6))
      .dtypes(kAllTypes | kComplex);
  t.add("repeat_interleave_tensor", {{2, 3}, longs({2, 0, 3})}, FORMS(repeat_interleave, x[1], -1))
      .also({{2, 3}, longs({2})})
      .dtypes(kInexact);
  t.add("repeat_interleave_tensor", {{2, 2}, longs({1, 2, 0, 1}).as(torch::kInt)},
        FORMS(repeat_interleave, x[1], std::nullopt, 4))
      .dtypes(kInexact);
  t.add("repeat_interleave_positions", {longs({2, 0, 3})}, CALL(torch::repeat_interleave(x[0])))
      .also({longs({1, 2}).as(torch::kInt)})
      .dtypes(kLongs);
  t.add("meshgrid", {{2}, {3}, Input()}, CALL(torch::meshgrid({x[0], x[1], x[2]})))
      .dtypes(kInexact);
  for (const char* indexing : {"ij", "xy"}) {
    t.add("meshgrid_indexing", {{2}, {3}, {2}}, CALL(torch::meshgrid({x[0], x[1], x[2]}, indexing)))
        .dtypes(kInexact);
  }
  t.add("broadcast_tensors", {{2, 1}, {3}, {2, 3}},
        CALL(torch::broadcast_tensors({x[0], x[1], x[2]})))
      .dtypes(kInexact);
}

void add_rearrangements(Table& t) {
  t.add("flip", {{2, 3, 19}}, FORMS(flip, {0, -1}))
      .also({{0, 3}})
      .also({{301, 257}})
      .dtypes(kAllTypes | kComplex);
  t.add("flip", {{3, 4}}, FORMS(flip, {0})).also({Input()}).also({{1}}).dtypes(kInexact);
  t.add("roll", {{3, 4}}, FORMS(roll, {5}))
      .also({Input()})
      .also({{0, 2}})
      .dtypes(kAllTypes | kComplex);
  t.add("roll", {{3, 4}}, FORMS(roll, {-4, 4, 1}, {0, 1, -1})).also({{0, 2}}).dtypes(kInexact);
  for (int64_t diagonal : {0, 1, -2, 9}) {
    t.add("diag", {{3}}, CALL(x[0].diag(diagonal))).also({{3, 4}}).also({{0}}).dtypes(kInexact);
    t.add("triu", {{2, 3, 4}}, FORMS(triu, diagonal)).also({{5, 2}}).dtypes(kAllTypes | kComplex);
    t.add("tril", {{2, 3, 4}}, FORMS(tril, diagonal)).also({{0, 2}}).dtypes(kAllTypes | kComplex);
  }
  t.add("triu", {{3, 130, 201}}, FORMS(triu)).dtypes(kInexact);
}

void add_paddings(Table& t) {
  t.add("constant_pad_nd", {{2, 3}}, CALL(torch::constant_pad_nd(x[0], {1, 2, 0, 1}, 1)))
      .also({{2, 2, 2, 3}})
      .also({{0, 2}})
      .dtypes(kAllTypes | kComplex);
  t.add("constant_pad_nd", {{3, 4}}, CALL(torch::constant_pad_nd(x[0], {-1, 2, -1, -1})))
      .dtypes(kInexact);
  t.add("pad", {{2, 3}}, CALL(torch::pad(x[0], {1, 0}, "constant", 2.5))).dtypes(kInexact);
  for (const char* mode : {"reflect", "replicate", "circular"}) {
    t.add("pad", {{2, 4}}, CALL(torch::pad(x[0], {3, 1}, mode)))
        .dtypes(kInexact)
        .skip(kAutocast, kWidensInside);
    t.add("pad", {{2, 1, 3, 4}}, CALL(torch::pad(x[0], {-1, 2, 2, 0}, mode)))
        .dtypes(kInexact)
        .skip(kAutocast, kWidensInside);
    t.add("pad", {{1, 2, 2, 3}}, CALL(torch::pad(x[0], {1, 1, 0, 0, 1, 0}, mode)))
        .dtypes(kInexact)
        .skip(kAutocast, kWidensInside);
  }
}

const Registration kLayoutOps([](Table& t) {
  add_joins(t);
  add_repetitions(t);
  add_rearrangements(t);
  add_paddings(t);
});

}  // namespace
}  // namespace samples
