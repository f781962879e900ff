// Tensor ops that are composites of others. Those others are tried at every size and dtype, so
// these rows are small.

#include <cmath>

#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

using std::nullopt;

constexpr unsigned kExact = kDoubles | kLongs;
constexpr unsigned kMoved = kExact | kComplex;

/// Adds a row whose last node has LibTorch's name.
Sample& named(Table& t, const char* ids, std::initializer_list<Input> inputs, const Forms& forms,
              Table::Location location = Table::Location::current()) {
  return t.add(ids, inputs, forms, location).dtypes(kDoubles);
}

/// Adds a row for an op that has no node of its own.
Sample& row(Table& t, const char* ids, std::initializer_list<Input> inputs, const Forms& forms,
            Table::Location location = Table::Location::current()) {
  return named(t, ids, inputs, forms, location).skip(kNodeNames, "it is made of other ops");
}

Input tied(IntArrayRef sizes) {
  return Input(sizes).holding({2, 1, 1, 0, 2, 2, 1, 1, 0, 2, 3}).constant();
}

Input with_nans() {
  return Input{3, 4}.holding({1, NAN, -2, 0.5, NAN, NAN, NAN, NAN, 3, 2, 4, -1});
}

void add_joins(Table& t) {
  row(t, "atleast_1d atleast_1d_list", {{}, {2}}, CALL(torch::atleast_1d({x[0], x[1]})));
  row(t, "atleast_2d atleast_2d_list", {{}, {2}}, CALL(torch::atleast_2d({x[0], x[1]})));
  row(t, "atleast_3d atleast_3d_list", {{}, {2}, {2, 3}},
      CALL(torch::atleast_3d({x[0], x[1], x[2]})));
  row(t, "vstack", {{3}, {2, 3}}, CALL(torch::row_stack({x[0], x[1]})))
      .out(CALL(torch::vstack_out(x.out[0], {x[0], x[1]})));
  row(t, "dstack", {{3}, {1, 3, 2}}, CALL(torch::dstack({x[0], x[1]})));
  row(t, "column_stack", {{3}, {3, 2}}, CALL(torch::column_stack({x[0], x[1]})));
  named(t, "block_diag", {{2, 3}, {}, {2}}, CALL(torch::block_diag({x[0], x[1], x[2]})))
      .also({{0, 2}, {2, 0}, {1}})
      .dtypes(kMoved);
  row(t, "tile", {{2, 3}}, FORMS(tile, {2, 3})).also({{2}}).also({{2, 1, 2}});
  row(t, "cartesian_prod", {{2}, {3}}, CALL(torch::cartesian_prod({x[0], x[1]}))).also({{0}, {2}});
  row(t, "tensor_split", {{2, 7}}, FORMS(tensor_split, 3, -1)).also({{2}});
  row(t, "tensor_split_indices", {{7}}, FORMS(tensor_split, {1, -3, 9}));
  row(t, "tensor_split_indices", {{7}}, FORMS(tensor_split, {5, 2}));
  row(t, "tensor_split_tensor", {{7}, longs({2, 3})}, CALL(x[0].tensor_split(x[1].cpu())))
      .also({{7}, longs({2}).sized({})});
  row(t, "hsplit", {{2, 4}}, FORMS(hsplit, 2)).also({{4}});
  row(t, "vsplit", {{4, 2}}, FORMS(vsplit, 2));
  row(t, "dsplit", {{1, 2, 4}}, FORMS(dsplit, 2));
  row(t, "hsplit_indices", {{2, 4}}, FORMS(hsplit, {1, 3}));
  row(t, "vsplit_indices", {{4, 2}}, FORMS(vsplit, {1, 3}));
  row(t, "dsplit_indices", {{1, 2, 4}}, FORMS(dsplit, {1, 3}));
  row(t, "ravel", {{2, 3}}, FORMS(ravel)).also({Input()});
  row(t, "narrow_copy", {{2, 4}}, FORMS(narrow_copy, 1, 1, 2))
      .skip(kLibTorchGradients, "it has none in LibTorch");
  row(t, "fliplr flipud", {{2, 3}}, CALL(std::tuple(x[0].fliplr(), x[0].flipud())));
  for (int64_t k : {-1, 1, 2, 4}) named(t, "rot90", {{2, 3, 2}}, FORMS(rot90, k));
}

void add_diagonals(Table& t) {
  named(t, "diag_embed", {{2, 3}}, FORMS(diag_embed)).also({{0}});
  named(t, "diag_embed", {{2, 3}}, FORMS(diag_embed, -1, 2, 0)).dtypes(kMoved);
  row(t, "diag", {{2}}, FORMS(diag, 1));
  row(t, "diagflat", {{2, 2}}, FORMS(diagflat, 1));
  row(t, "linalg_diagonal", {{2, 3, 2}}, CALL(torch::linalg_diagonal(x[0])));
  named(t, "trace", {{3, 4}}, FORMS(trace)).dtypes(kMoved);
  for (bool wrap : {false, true}) {
    row(t, "fill_diagonal", {{7, 2}}, CALL(x[0].clone().fill_diagonal_(5, wrap)))
        .inplace(CALL(x[0].fill_diagonal_(5, wrap)))
        .also({{2, 2, 2}});
    for (int64_t r : {1, 3, 5})
      row(t, "combinations", {{4}}, CALL(torch::combinations(x[0], r, wrap)));
  }
  for (int64_t offset : {-9, -1, 0, 2}) {
    row(t, "tril_indices", {}, CALL(torch::tril_indices(4, 3, offset, x.options()))).dtypes(kLongs);
    row(t, "triu_indices", {}, CALL(torch::triu_indices(4, 3, offset, x.options()))).dtypes(kLongs);
  }
}

void add_placements(Table& t) {
  named(t, "take", {{2, 3}, longs({5, -2, 0, 5}).sized({2, 2})}, FORMS(take, x[1]))
      .also({{}, longs({0}).sized({})})
      .dtypes(kMoved);
  named(t, "put", {{2, 3}, longs({5, -2}), {2, 1}}, FORMS(put, x[1], x[2])).dtypes(kMoved);
  named(t, "put", {{2, 3}, longs({1, 1}), {2}}, FORMS(put, x[1], x[2], true));
  row(t, "take_along_dim", {{2, 1, 4}, indices({1, 3, 2}, 4)}, FORMS(take_along_dim, x[1], -1));
  row(t, "take_along_dim", {{2, 3}, indices({2, 2}, 6)}, FORMS(take_along_dim, x[1]));
  named(t, "masked_scatter", {{2, 4}, mask({4}), {3, 3}}, FORMS(masked_scatter, x[1], x[2]))
      .also({{0, 4}, mask({4}), {0}})
      .dtypes(kMoved);
  named(t, "index_fill_tensor", {{2, 4}, longs({3, 1, 3}), {}}, FORMS(index_fill, 1, x[1], x[2]));
  named(t, "select_scatter", {{2, 3}, {2}}, FORMS(select_scatter, x[1], 1, -1));
  named(t, "slice_scatter", {{2, 5}, {2, 2}}, FORMS(slice_scatter, x[1], 1, 1, nullopt, 2));
  named(t, "diagonal_scatter", {{3, 3}, {2}}, FORMS(diagonal_scatter, x[1], 1));
  for (bool include_self : {false, true}) {
    for (const char* how : {"sum", "prod", "mean", "amax", "amin"}) {
      named(t, "scatter_reduce", {{2, 3}, longs({0, 2, 0, 0, 1, 1}).sized({2, 3}), {2, 3}},
            FORMS(scatter_reduce, 1, x[1], x[2], how, include_self))
          .dtypes(kExact);
    }
    for (const char* how : {"mean", "amax"}) {
      named(t, "index_reduce", {{3, 2}, longs({2, 0, 2, 2}), {4, 2}},
            FORMS(index_reduce, 0, x[1], x[2], how, include_self));
    }
  }
  named(t, "scatter_reduce", {{3}, longs({1, 1}), {4}},
        FORMS(scatter_reduce, 0, x[1], x[2], "amin"))
      .also({{}, longs({0, 0}), {2}})
      .also({values({0, NAN}).constant(), longs({0, 0, 1}), values({NAN, -1, 2}).constant()})
      .skip(kLibTorchGradients, "LibTorch needs src to have the sizes of index");
  row(t, "masked_select", {{2, 3}, mask({3})}, FORMS(masked_select, x[1]));
  row(t, "nonzero", {tied({2, 3})}, FORMS(nonzero));
  row(t, "argwhere", {tied({2, 3})}, FORMS(argwhere));
  row(t, "where_nonzero", {tied({2, 3})}, CALL(torch::nonzero_numpy(x[0])));
}

void add_order_statistics(Table& t) {
  row(t, "msort", {{4, 2}}, FORMS(msort));
  named(t, "median", {{2, 3}}, FORMS(median)).also({tied({11})}).also({Input()}).dtypes(kExact);
  named(t, "median", {with_nans().constant()}, FORMS(median));
  named(t, "nanmedian", {with_nans()}, FORMS(nanmedian));
  for (bool keepdim : {false, true}) {
    named(t, "kthvalue", {{2, 4}}, FORMS(kthvalue, 1 + keepdim, -1, keepdim))
        .out(CALL(torch::kthvalue_out(x.out[0], x.out[1], x[0], 1 + keepdim, -1, keepdim)));
    named(t, "mode", {tied({2, 6})}, FORMS(mode, -1, keepdim)).also({{2, 3}}).dtypes(kExact);
    named(t, "median_dim", {{2, 4}}, FORMS(median, -1, keepdim))
        .also({with_nans().constant()})
        .also({tied({2, 5})})
        .also({Input()});
    named(t, "nanmedian_dim", {with_nans()}, FORMS(nanmedian, 0, keepdim));
    row(t, "quantile", {{2, 5, 2}, values({0.1, 0.6, 0.95})}, FORMS(quantile, x[1], 1, keepdim))
        .dtypes(kFullPrecision);
    row(t, "nanquantile", {with_nans().constant(), values({0.3, 1}).constant()},
        FORMS(nanquantile, x[1], 1, keepdim));
  }
  for (const char* how : {"linear", "lower", "higher", "midpoint", "nearest"}) {
    row(t, "quantile_scalar", {{2, 3}}, FORMS(quantile, 0.5, nullopt, false, how));
  }
  row(t, "quantile_scalar", {with_nans().constant()}, FORMS(quantile, 0.4, 1));
  row(t, "nanquantile_scalar", {with_nans()}, FORMS(nanquantile, 0.4));
}

void add_searches(Table& t) {
  for (bool flag : {false, true}) {
    row(t, "unique_elements", {tied({3, 4})}, CALL(torch::_unique2(x[0], true, flag, flag)))
        .also({tied({0})})
        .dtypes(kExact | kBools);
    row(t, "unique_uncounted", {tied({5})}, CALL(torch::_unique(x[0], true, flag)));
    row(t, "unique_consecutive", {tied({3, 4})}, CALL(torch::unique_consecutive(x[0], flag, flag)));
    row(t, "unique_dim", {tied({14, 5})}, CALL(torch::unique_dim(x[0], 0, true, flag, flag)))
        .also({tied({7})})
        .dtypes(kExact);

    const Input edges = values({0, 1, 1, 2, 2.5}).constant();
    row(t, "searchsorted", {edges, tied({2, 6})}, CALL(torch::searchsorted(x[0], x[1], flag, flag)))
        .also({edges.sized({2, 5}), tied({2, 3})})
        .also({edges, with_nans().constant()})
        .also({tied({0}), tied({2})});
    row(t, "searchsorted_scalar", {edges}, CALL(torch::searchsorted(x[0], 1, false, flag)));
    row(t, "bucketize", {tied({6}), edges}, CALL(torch::bucketize(x[0], x[1], false, flag)));
    row(t, "bucketize_scalar", {edges}, CALL(torch::bucketize(2, x[0], false, flag)));
    row(t, "isin", {tied({2, 6}), values({3, -1, 1}).constant()},
        CALL(torch::isin(x[0], x[1], false, flag)))
        .also({tied({2}), tied({0})})
        .dtypes(kExact);
    row(t, "isin_scalar", {tied({4})}, CALL(torch::isin(x[0], 1, false, flag)));
    row(t, "isin_of_scalar", {tied({4})}, CALL(torch::isin(1, x[0], false, flag)));
  }
  row(t, "unique_dim", {tied({2, 13, 2})}, CALL(torch::unique_dim(x[0], -2, true, true, true)));
  row(t, "unique_dim_consecutive", {Input{2, 4}.holding({1, 1, 1, 2, 3, 3, 4, 4}).constant()},
      CALL(torch::unique_dim_consecutive(x[0], 1, true, true)));
  row(t, "searchsorted", {values({3, 0, 1}).constant(), tied({5}), longs({1, 2, 0})},
      CALL(torch::searchsorted(x[0], x[1], false, false, "right", x[2])));
  row(t, "bincount", {tied({11})}, FORMS(bincount, {}, 6))
      .also({tied({0})})
      .dtypes(kLongs | kBytes);
  row(t, "bincount", {longs({3, 0, 3}), {3}}, FORMS(bincount, x[1]))
      .dtypes(kFullPrecision)
      .skip(kLibTorchGradients, "it has none in LibTorch");
  row(t, "histc", {Input{30}.constant()}, FORMS(histc, 4)).also({tied({1})}).dtypes(kFullPrecision);
  row(t, "histc", {with_nans().constant()}, FORMS(histc, 4, -1, 3));
}

void add_statistics(Table& t) {
  named(t, "nansum", {with_nans()}, FORMS(nansum, 1, true));
  row(t, "nanmean", {with_nans()}, FORMS(nanmean, 0)).dtypes(kFloating);
  row(t, "nanmean", {with_nans().constant()}, FORMS(nanmean, 1));
  row(t, "aminmax", {{2, 3}}, FORMS(aminmax))
      .out(CALL(torch::aminmax_out(x.out[0], x.out[1], x[0])));
  row(t, "aminmax", {{2, 3}}, FORMS(aminmax, 1, true));
  named(t, "dist", {{2, 3}, {3}}, FORMS(dist, x[1], 3));
  named(t, "renorm", {{2, 4, 2}}, FORMS(renorm, 2, 1, 2.2)).dtypes(kFullPrecision);
  row(t, "cov", {{3, 5}}, FORMS(cov)).also({{4}}).dtypes(kExact);
  row(t, "cov", {{2, 4}, longs({1, 2, 0, 3}), positives({4})}, FORMS(cov, 2, x[1], x[2]));
  row(t, "corrcoef", {{3, 5}}, FORMS(corrcoef)).also({{4}});
  row(t, "diff", {{2, 4}}, FORMS(diff, 2)).also({{1}}).dtypes(kMoved | kBools);
  row(t, "diff", {{2, 2}, {1, 2}, {2, 2}}, FORMS(diff, 1, 0, x[1], x[2]));
  row(t, "trapezoid", {{4, 2}, {4}}, CALL(torch::trapezoid(x[0], x[1], 0)))
      .also({{4, 2}, {4, 1}})
      .dtypes(kMoved);
  row(t, "trapezoid_spaced", {{2, 4}}, CALL(torch::trapz(x[0], 0.5))).also({{2, 1}});
  row(t, "cumulative_trapezoid", {{2, 4}, {4}}, CALL(torch::cumulative_trapezoid(x[0], x[1])));
  row(t, "cumulative_trapezoid_spaced", {{4, 2}}, CALL(torch::cumulative_trapezoid(x[0], 3, 0)));
}

void add_contractions(Table& t) {
  const auto einsum = [&](const char* equation, std::initializer_list<Input> inputs) -> Sample& {
    return row(t, "einsum", inputs, CALL(torch::einsum(equation, x.inputs)))
        .skip(kAutocast, "on the CPU, it casts only what it happens to compute with bmm");
  };
  einsum("bij, bjk -> bik", {{2, 3, 4}, {2, 4, 2}})
      .also({{1, 3, 1}, {2, 4, 2}})
      .also({{2, 3, 0}, {2, 0, 2}})
      .dtypes(kMoved | kFloats);
  einsum("...ij,j...", {{2, 1, 3, 2}, {2, 3}}).also({{3, 2}, {2}});
  einsum("i...j->ji", {{2, 3, 2, 2}});
  einsum("iji->ji", {{3, 2, 3}});
  einsum("ii", {{3, 3}});
  einsum("aB", {{2, 3}});
  einsum("i,j,->ji", {{2}, {3}, {}});
  einsum("iik,kl,lm,n->mi", {{2, 2, 3}, {3, 4}, {4, 2}, {2}});
  row(t, "einsum", {{2, 3}, {3, 4}, {4}},
      CALL(torch::einsum("ij,jk,k", x.inputs, IntArrayRef{2, 1, 0, 1})));
  row(t, "tensordot", {{2, 3, 4}, {4, 2, 2}}, FORMS(tensordot, x[1], {0, -1}, {1, 0}))
      .also({{1, 3, 4}, {4, 2, 2}});
  row(t, "tensordot", {{2}, {3}}, FORMS(tensordot, x[1], {}, {}));
  row(t, "inner", {{2, 3}, {2, 2, 3}}, FORMS(inner, x[1])).also({{}, {2}}).also({{3}, {3}});
}

void add_products(Table& t) {
  row(t, "kron", {{2, 3}, {2, 1, 2}}, FORMS(kron, x[1])).also({{}, {}}).dtypes(kMoved);
  named(t, "addmv", {{2}, {2, 3}, {3}}, FORMS(addmv, x[1], x[2], 2, 3)).also({{}, {2, 3}, {3}});
  named(t, "addr", {{2, 3}, {2}, {3}}, FORMS(addr, x[1], x[2], 2, 3)).dtypes(kMoved);
  named(t, "addbmm", {{2, 3}, {3, 2, 4}, {3, 4, 3}}, FORMS(addbmm, x[1], x[2], 2, 3));
  named(t, "linalg_cross", {{2, 3}, {1, 3}}, FORMS(linalg_cross, x[1])).dtypes(kMoved | kFloats);
  named(t, "cross", {{2, 3, 3}, {2, 3, 3}}, FORMS(cross, x[1]));
  row(t, "linalg_vecdot", {{2, 3}, {3}}, FORMS(linalg_vecdot, x[1])).dtypes(kDoubles | kComplex);
  for (int64_t n : {0, 1, 3, 6}) {
    row(t, "matrix_power", {between(-1, 1, {2, 2, 2})}, FORMS(matrix_power, n));
  }
  row(t, "linalg_multi_dot", {{3}, {3, 2}, {2, 4}, {4, 2}}, CALL(torch::linalg_multi_dot(x.inputs)))
      .also({{2, 3}, {3}});
  for (double p : {1.0, 2.0, 3.0, double{INFINITY}}) {
    row(t, "cdist", {{2, 3, 4}, {2, 4}}, CALL(torch::cdist(x[0], x[1], p))).also({{0, 2}, {3, 2}});
  }
  row(t, "cdist", {{3, 4}, {2, 2, 4}}, CALL(torch::cdist(x[0], x[1], 2, 1))).dtypes(kFullPrecision);
}

void add_factories(Table& t) {
  row(t, "logspace", {}, CALL(torch::logspace(0, 3, 7, 10, x.options())))
      .out(CALL(torch::logspace_out(x.out[0], 0, 3, 7)))
      .dtypes(kFullPrecision | kLongs);
  const Input end = Input().constant();
  row(t, "linspace_tensors linspace_from_tensor linspace_to_tensor", {end, end},
      CALL(std::tuple(torch::linspace(x[0], x[1], 3, x.options()),
                      torch::linspace(x[0], 1, 3, x.options()),
                      torch::linspace(0, x[1], 3, x.options()))));
  row(t, "logspace_tensors logspace_from_tensor logspace_to_tensor", {end, end},
      CALL(std::tuple(torch::logspace(x[0], x[1], 3, 2, x.options()),
                      torch::logspace(x[0], 1, 3, 2, x.options()),
                      torch::logspace(0, x[1], 3, 2, x.options()))));
  row(t, "log_normal", {{3, 7}}, CALL(x[0].clone().t().log_normal_(0, 0.5)))
      .dtypes(kFullPrecision)
      .random();
  row(t, "cauchy", {{3, 7}}, CALL(x[0].clone().cauchy_(1, 2))).dtypes(kFullPrecision).random();
  row(t, "geometric", {{3, 7}}, CALL(x[0].clone().geometric_(0.3))).dtypes(kExact).random();
}

void add_scans(Table& t) {
  named(t, "cumprod", {{2, 5}}, FORMS(cumprod, 1))
      .also({{3, 0}})
      .also({Input{2, 5}.holding({2, 0, 3, -1, 0.5, 0, 1.5, 0, 2})})
      .dtypes(kMoved | kFloats);
  named(t, "cumprod", {{4, 3}}, FORMS(cumprod, 0))
      .also({Input()})
      .also({between(0.999, 1.001, {9000, 1})});
  named(t, "logcumsumexp", {{3, 5}}, FORMS(logcumsumexp, -1))
      .also({Input()})
      .also({{0}})
      .also({{5000}})
      .dtypes(kFloating);
  named(t, "cummax", {{4, 3}}, FORMS(cummax, 0))
      .also({tied({4, 3})})
      .also({with_nans().constant()})
      .also({Input()})
      .also({{5000}})
      .dtypes(kExact | kFloats);
  named(t, "cummin", {{3, 4}}, FORMS(cummin, 1))
      .also({tied({3, 4})})
      .also({with_nans().constant()})
      .dtypes(kExact | kBytes | kBools);
  for (const char* how : {"add", "multiply"}) {
    const Input places = longs({0, 2, 0, 0, 0}), target = Input{3}.constant();
    row(t, "scatter_combining", {target, places, Input{5}.constant()},
        FORMS(scatter, 0, x[1], x[2], how));
    row(t, "scatter_combining_value", {target, places}, FORMS(scatter, 0, x[1], 3, how));
  }
}

void add_estimates(Table& t) {
  const Input places = values({0, 1, 2.5, 3}), data = Input{4, 5}.constant();
  for (const int64_t order : {1, 2}) {
    row(t, "gradient gradient_dim", {{4, 3}, places},
        CALL(torch::gradient(x[0], torch::TensorList{x[1]}, std::optional<int64_t>(0), order)));
    row(t, "gradient_step_dim gradient_step gradient_steps", {{4, 3}},
        CALL(torch::gradient(x[0], std::optional<torch::Scalar>(0.5), nullopt, order)));
  }
  row(t, "gradient_unit", {{4, 3}}, CALL(torch::gradient(x[0], IntArrayRef{1, 0}))).dtypes(kExact);
  row(t, "gradient_steps_dim", {{2, 3}},
      CALL(torch::gradient(x[0], std::vector<torch::Scalar>{2, 0.5})));
  row(t, "histogram", {data, places.constant(), data}, CALL(torch::histogram(x[0], x[1], x[2])));
  row(t, "histogram_count", {data}, FORMS(histogram, 4, nullopt, {}, true));
}

/// The gradient, the flag, the scale and its counter after a step.
Outputs after_scaled_step(const Tensor& gradient, int64_t interval) {
  Tensor copy = gradient.clone(), found = gradient.new_zeros({1}),
         scale = gradient.new_full({1}, 4);
  Tensor steps = gradient.new_ones({1}, torch::kInt);
  torch::_amp_foreach_non_finite_check_and_unscale_({copy}, found, scale.reciprocal());
  torch::_amp_update_scale_(scale, steps, found, 2, 0.5, interval);
  return std::tuple(copy, found, scale, steps);
}

void add_others(Table& t) {
  row(t, "narrow_tensor", {{2, 5}, longs({1}).sized({})}, FORMS(narrow, 1, x[1], 2));
  row(t, "is_nonzero", {{1}}, CALL(x[0].is_nonzero()));
  row(t, "is_same_size", {{2}, {2}}, CALL(x[0].is_same_size(x[1]))).also({{2}, {1, 2}});
  for (const int64_t size : {2, 9})
    row(t, "nonzero_static", {tied({2, 3})}, FORMS(nonzero_static, size));
  named(t, "channel_shuffle", {{2, 6, 2}}, FORMS(channel_shuffle, 2));
  row(t, "rms_norm", {{2, 3, 2}, {3, 2}}, FORMS(rms_norm, {3, 2}, x[1])).dtypes(kFloating);
  row(t, "range range_unit", {},
      CALL(torch::cat({torch::range(1, 4, x.options()), torch::range(7, 0, -3, x.options())})))
      .dtypes(kExact);
  for (const int64_t interval : {2, 3}) {
    row(t, "unscale update_scale", {Input{3}.constant()}, CALL(after_scaled_step(x[0], interval)))
        .also({with_nans().constant()})
        .dtypes(kFloats);
  }
  row(t, "bartlett_window bartlett_window_periodic", {},
      CALL(torch::cat({torch::bartlett_window(5, x.options()),
                       torch::bartlett_window(4, false, x.options())})));
  row(t, "blackman_window blackman_window_periodic", {},
      CALL(torch::blackman_window(6, x.options())));
  row(t, "kaiser_window kaiser_window_periodic kaiser_window_beta", {},
      CALL(torch::kaiser_window(6, x.options())));
  row(t, "hamming_window_alpha hamming_window_beta", {},
      CALL(torch::hamming_window(6, false, 0.6, x.options())));
  row(t, "randint_like_generator randint_like_low_generator", {Input{9}.constant()},
      CALL(torch::randint_like(x[0], 9, std::optional<torch::Generator>())))
      .random();
  for (const auto& [id, forms] :
       {std::pair("poisson", FORMS(poisson)),
        {"binomial", CALL(torch::binomial(x[0].detach().floor(), x[0].detach() / 50))},
        {"standard_gamma", FORMS(_standard_gamma)},
        {"sample_dirichlet", FORMS(_sample_dirichlet)}}) {
    row(t, id, {between(0.2, 50, {2, 5})}, forms)
        .random()
        .skip(kLibTorch, "the streams differ")
        .skip(kGradcheck | kSecondOrder | kForwardMode,
              "a draw by rejection jumps as its parameter moves");
  }
  row(t, "standard_gamma_grad", {positives({5}).constant(), positives({5}).constant()},
      FORMS(_standard_gamma_grad, x[1]))
      .skip(kLibTorch, "LibTorch's has three digits");
}

const Registration kDerivedOps([](Table& t) {
  add_joins(t);
  add_diagonals(t);
  add_placements(t);
  add_order_statistics(t);
  add_searches(t);
  add_statistics(t);
  add_contractions(t);
  add_products(t);
  add_factories(t);
  add_scans(t);
  add_estimates(t);
  add_others(t);
});

}  // namespace
}  // namespace samples
