// Each call makes its sparse operands from strided values, and returns strided tensors. It uses the
// factories of `at`, because LibTorch's in `torch` cut the values off from their history.

#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

constexpr unsigned kNumeric = kFloating | kLongs | kComplex;
constexpr const char* kNoFormula = "it cannot differentiate this for sparse tensors";
constexpr const char* kNoKernel = "it lacks this for sparse tensors";

// The first `count` cells of a list, as the indices of a matrix.
Tensor cells(const Tensor& values, std::vector<int64_t> rows, std::vector<int64_t> columns) {
  rows.insert(rows.end(), columns.begin(), columns.end());
  return torch::tensor(rows).view({2, -1}).narrow(1, 0, values.size(0)).to(values.device());
}

// A [3, 4] matrix of elements that are like one of the values.
std::vector<int64_t> sizes_for(const Tensor& values) {
  std::vector<int64_t> sizes = values.sizes().vec();
  sizes[0] = 4;
  sizes.insert(sizes.begin(), 3);
  return sizes;
}

Tensor ordered_cells(const Tensor& values) {
  return cells(values, {0, 0, 2, 2, 2}, {1, 3, 0, 1, 3});
}
Tensor repeated_cells(const Tensor& values) {
  return cells(values, {2, 0, 2, 1, 0}, {1, 3, 1, 2, 0});
}
Tensor row_offsets(const Tensor& values) {
  return torch::tensor({0, 2, 2, 5}).clamp_max(values.size(0)).to(values.device());
}

Tensor coalesced(const Tensor& values) {
  return at::_sparse_coo_tensor_unsafe(ordered_cells(values), values, sizes_for(values), {}, true);
}
Tensor repeated(const Tensor& values) {
  return at::_sparse_coo_tensor_unsafe(repeated_cells(values), values, sizes_for(values));
}
Tensor csr(const Tensor& values) { return coalesced(values).to_sparse_csr(); }

using Make = Tensor (*)(const Tensor& values);

// The values of a matrix, of one without entries, and of one with a dense dimension.
const Input kPlain{5}, kNone{0}, kHybrid{5, 2};

// Most ops only hand the values to strided ones, so few rows need every dtype.
Sample& add(Table& t, const std::string& ids, std::initializer_list<Input> inputs,
            const Forms& forms, Table::Location location = Table::Location::current()) {
  return t.add(ids, inputs, forms, location)
      .dtypes(kDoubles | kComplex)
      .skip(kForwardMode, "sparse tensors have no tangents")
      .skip(kNodeNames, "the last node is that of the conversion to a strided tensor")
      .skip(kLibTorchGradients, "it differentiates few sparse ops on complex numbers", kComplex);
}

// An op of one sparse operand.
Sample& add_unary(Table& t, const std::string& ids, const Forms& forms,
                  Table::Location location = Table::Location::current()) {
  return add(t, ids, {kPlain}, forms, location).also({kNone}).also({kHybrid});
}

void add_factories(Table& t) {
  add_unary(t, "sparse_coo_tensor_unchecked to_dense", CALL(repeated(x[0]).to_dense()))
      .dtypes(kAllTypes | kComplex);
  add(t, "sparse_coo_tensor", {{3}},
      CALL(at::sparse_coo_tensor(torch::empty({0, 3}, x.options().dtype(torch::kLong)), x[0],
                                 IntArrayRef())
               .to_dense()));
  add(t, "sparse_coo_tensor_fitted", {kPlain},
      CALL(at::sparse_coo_tensor(repeated_cells(x[0]), x[0]).to_dense()))
      .also({{2, 3}});
  add_unary(t, "sparse_coo_tensor",
            CALL(at::sparse_coo_tensor(repeated_cells(x[0]), x[0], sizes_for(x[0])).to_dense()));
  add(t, "sparse_coo_tensor_empty", {},
      CALL(at::sparse_coo_tensor({3, 4}, x.options()).to_dense()));
  add_unary(t, "sparse_csr_tensor",
            CALL(at::sparse_csr_tensor(row_offsets(x[0]), ordered_cells(x[0])[1], x[0],
                                       sizes_for(x[0]), x.options())
                     .to_dense()))
      .skip(kLibTorchGradients, kNoFormula);
  add(t, "sparse_csr_tensor_fitted", {kPlain},
      CALL(at::sparse_csr_tensor(row_offsets(x[0]), ordered_cells(x[0])[1], x[0], x.options())
               .to_dense()))
      .skip(kLibTorchGradients, kNoFormula);
  add(t, "sparse_csr_tensor_unchecked", {kPlain},
      CALL(at::_sparse_csr_tensor_unsafe(row_offsets(x[0]), ordered_cells(x[0])[1], x[0], {3, 4},
                                         x.options().layout(torch::kSparseCsr))
               .to_dense()))
      .skip(kLibTorchGradients, kNoFormula);
  add_unary(t, "zeros_like empty_like new_zeros",
            CALL(std::tuple(at::zeros_like(repeated(x[0])).to_dense(),
                            at::empty_like(repeated(x[0])).zero_().to_dense(),
                            repeated(x[0]).new_zeros({2}).to_dense())));
}

void add_accessors(Table& t) {
  add_unary(
      t, "coalesce indices values",
      CALL(std::tuple(repeated(x[0]).coalesce().indices(), repeated(x[0]).coalesce().values())))
      .dtypes(kAllTypes | kComplex);
  add_unary(t, "raw_indices raw_values",
            CALL(std::tuple(repeated(x[0])._indices(), repeated(x[0])._values())))
      .skip(kGradients, "they have no history");
  add_unary(
      t, "crow_indices col_indices values to_sparse_csr",
      CALL(std::tuple(csr(x[0]).crow_indices(), csr(x[0]).col_indices(), csr(x[0]).values())));
  add(t, "mark_coalesced", {kPlain.constant()},
      CALL(at::sparse_coo_tensor(ordered_cells(x[0]), x[0])._coalesced_(true).values()));
  add_unary(t, "is_coalesced nnz sparse_dim dense_dim",
            CALL(torch::tensor({int64_t{repeated(x[0]).is_coalesced()}, repeated(x[0])._nnz(),
                                repeated(x[0]).sparse_dim(), repeated(x[0]).dense_dim()},
                               x.device)));
}

void add_conversions(Table& t) {
  // Zeros that no small step disturbs, with a whole row of them.
  const Input nonzero = divisors({3, 4});
  const Input holes = Input{3, 4}.holding({0, 1, 1, 0, 0, 0, 0, 0, 1, 0, 1, 1}).constant();
  add(t, "to_sparse", {nonzero, holes},
      CALL(std::tuple((x[0] * x[1]).to_sparse().indices(), (x[0] * x[1]).to_sparse().values())))
      .also({divisors({}), Input{}.holding({1}).constant()})
      .also({{0, 4}, Input{0, 4}.constant()});
  add(t, "to_sparse_rank", {nonzero, holes}, CALL((x[0] * x[1]).to_sparse(1).values()));
  add(t, "to_sparse_csr", {nonzero, holes}, CALL((x[0] * x[1]).to_sparse_csr().values()));
  add(t, "to_sparse", {kPlain}, CALL(csr(x[0]).to_sparse().to_dense()));
  for (const Make make : {coalesced, csr}) {
    add(t, "sparse_mask", {{3, 4}, kPlain.constant()},
        CALL(x[0].sparse_mask(make(x[1])).to_dense()))
        .also({{3, 4}, kNone.constant()})
        .skip(make == csr ? kLibTorchGradients : 0U, kNoFormula);
    add(t, "clone", {kPlain}, CALL(make(x[0]).clone().to_dense())).also({kNone});
  }
  add(t, "sparse_mask", {{3, 4}, kPlain.constant()},
      CALL(x[0].sparse_mask(repeated(x[1])).to_dense()))
      .skip(kLibTorch, "it counts an element once for each duplicate in the mask");
  add(t, "sparse_mask", {kHybrid, kHybrid.constant()},
      CALL(repeated(x[0]).sparse_mask(coalesced(x[1])).to_dense()));
  add_unary(t, "to to_dtype", CALL(repeated(x[0]).to(torch::kComplexDouble).to_dense()));
  add(t, "copy", {kPlain, kPlain}, CALL(coalesced(x[0]).clone().copy_(repeated(x[1])).to_dense()))
      .skip(kLibTorchGradients, kNoFormula);
  add_unary(t, "zero", CALL(repeated(x[0]).clone().zero_().to_dense()));
}

// Duplicates must be summed first, and their sums stay within the domain.
void add_pointwise(Table& t) {
  struct Row {
    const char* id;
    Tensor (*map)(const Tensor&);
    unsigned dtypes;
    double low = -0.45;
  };
  constexpr unsigned kReal = kDoubles | kLongs, kBoth = kDoubles | kComplex;
#define OF(...) [](const Tensor& s) { return s.__VA_ARGS__; }
  const Row rows[] = {
      {"abs", OF(abs()), kReal | kComplex},
      {"sign", OF(sign()), kReal},
      {"sgn", OF(sgn()), kBoth},
      {"sqrt", OF(sqrt()), kBoth, 0.1},
      {"sin", OF(sin()), kReal | kComplex},
      {"tan", OF(tan()), kDoubles},
      {"asin", OF(asin()), kDoubles},
      {"atan", OF(atan()), kDoubles},
      {"sinh", OF(sinh()), kDoubles},
      {"tanh", OF(tanh()), kFloating | kComplex},
      {"asinh", OF(asinh()), kDoubles},
      {"atanh", OF(atanh()), kDoubles},
      {"expm1", OF(expm1()), kDoubles},
      {"log1p", OF(log1p()), kDoubles},
      {"erf", OF(erf()), kDoubles},
      {"floor", OF(mul(7).floor()), kDoubles},
      {"ceil", OF(mul(7).ceil()), kDoubles},
      {"round", OF(mul(7).round()), kDoubles},
      {"trunc", OF(mul(7).trunc()), kDoubles},
      {"relu", OF(relu()), kReal},
      {"isnan any", OF(isnan().any()), kDoubles},
      {"isinf", OF(isinf()), kDoubles},
      {"neg", OF(neg()), kReal | kComplex},
      {"conj_physical", OF(conj_physical()), kBoth},
      {"conj resolve_conj", OF(conj().resolve_conj()), kBoth},
      {"mul_scalar", OF(mul(2.5)), kReal | kComplex},
      {"div_scalar", OF(div(4)), kReal | kComplex},
      {"pow_scalar", OF(pow(3)), kReal | kComplex},
      {"square", OF(square()), kReal},
  };
#undef OF
  for (const Row& row : rows) {
    const auto map = row.map;
    const Input domain = between(row.low, 0.45, {5});
    add(t, row.id, {domain}, CALL(map(repeated(x[0])).to_dense()))
        .dtypes(row.dtypes & ~kLongs)
        .skip(kLibTorchGradients, kNoFormula);
    if ((row.dtypes & kLongs) == 0) continue;
    add(t, row.id, {kHybrid}, CALL(map(repeated(x[0])).to_dense())).dtypes(kLongs);
  }
  add(t, "tanh", {kPlain}, CALL(csr(x[0]).tanh().to_dense()))
      .also({kNone})
      .dtypes(kDoubles)
      .skip(kLibTorchGradients, kNoFormula);
  add(t, "angle", {kPlain}, CALL(repeated(x[0]).angle().to_dense()))
      .dtypes(kBoth)
      .skip(kLibTorch, kNoKernel);
  add(t, "floor_divide_scalar", {kPlain.constant()},
      CALL(repeated(x[0]).floor_divide(2).to_dense()))
      .dtypes(kReal);
  add(t, "clamp clamp_between clamp_min clamp_max", {kPlain},
      CALL(repeated(x[0]).clamp(-1, 1).to_dense()))
      .dtypes(kReal)
      .skip(kLibTorch, kNoKernel);
  add(t, "real imag", {kPlain},
      CALL(std::tuple(at::real(repeated(x[0])).to_dense(), at::imag(repeated(x[0])).to_dense())))
      .dtypes(kComplex)
      .skip(kLibTorch, kNoKernel);
}

void add_arithmetic(Table& t) {
  const auto binary = [&](const char* id, const Forms& forms,
                          Table::Location location = Table::Location::current()) -> Sample& {
    return add(t, id, {kPlain, {4}}, forms, location)
        .also({kNone, kPlain})
        .also({kHybrid, kHybrid});
  };
  binary("add", CALL(coalesced(x[0]).add(repeated(x[1]), 2).to_dense())).dtypes(kNumeric);
  binary("sub", CALL(repeated(x[0]).coalesce().sub(coalesced(x[1]), 3).to_dense()));
  binary("add", CALL(repeated(x[0]).clone().add_(coalesced(x[1])).to_dense()));
  binary("mul", CALL((repeated(x[0]) * coalesced(x[1])).to_dense())).dtypes(kNumeric);
  add(t, "add", {kPlain, {3}}, CALL((csr(x[0]) + csr(x[1])).to_dense()));
  add(t, "mul", {kPlain, {3}}, CALL((csr(x[0]) * csr(x[1])).to_dense()));

  add(t, "add", {{3, 4}, kPlain}, CALL(x[0].add(repeated(x[1]), 2))).also({{3, 4, 2}, kHybrid});
  add(t, "sub", {{3, 4}, kPlain}, CALL(x[0].clone().sub_(repeated(x[1]), 2)))
      .also({{3, 4}, kNone})
      .also({{3, 4, 2}, kHybrid});
  add(t, "mul", {kPlain, {3, 4}}, CALL((repeated(x[0]) * x[1]).to_dense()))
      .also({kPlain, {}})
      .also({kPlain, {3, 1}})
      .also({kNone, {3, 4}});
  add(t, "mul", {kHybrid, {4, 1}}, CALL((x[1] * repeated(x[0])).to_dense()))
      .also({kPlain, {4}})
      .skip(kLibTorchGradients, kNoFormula);
  add(t, "div", {kPlain, divisors()}, CALL((repeated(x[0]) / x[1]).to_dense()));
  add(t, "div", {kPlain, divisors({3, 1})}, CALL((repeated(x[0]) / x[1]).to_dense()))
      .skip(kLibTorch, kNoKernel);
}

void add_reductions(Table& t) {
  add_unary(t, "sum", CALL(repeated(x[0]).sum())).dtypes(kNumeric);
  add_unary(t, "sparse_sum", CALL(at::_sparse_sum(repeated(x[0]))));
  add(t, "sparse_sum_dtype", {kPlain}, CALL(at::_sparse_sum(repeated(x[0]), torch::kDouble)))
      .dtypes(kFullPrecision | kLongs);
  add(t, "sparse_sum_dims_dtype", {kHybrid},
      CALL(at::_sparse_sum(repeated(x[0]), {0, 1}, torch::kDouble)))
      .dtypes(kFullPrecision | kLongs);
  for (const int64_t dim : {0, 1, -1}) {
    add(t, "sparse_sum_dims", {kHybrid}, CALL(at::_sparse_sum(repeated(x[0]), {dim}).to_dense()));
    add_unary(t, "sum_dim", CALL(repeated(x[0]).sum(dim, /*keepdim=*/dim != 0).to_dense()))
        .skip(kLibTorchGradients, kNoFormula);
    add(t, "sparse_softmax softmax", {kHybrid},
        CALL(at::_sparse_softmax(repeated(x[0]), dim).to_dense()))
        .skip(dim < 0 ? kLibTorchGradients : 0U, "they are wrong for a negative dimension")
        .also({kPlain})
        .dtypes(dim == 1 ? kFloating : kDoubles);
    add(t, "sparse_log_softmax log_softmax", {kHybrid},
        CALL(at::_sparse_log_softmax(repeated(x[0]), dim).to_dense()))
        .skip(dim < 0 ? kLibTorchGradients : 0U, "they are wrong for a negative dimension")
        .also({kPlain})
        .dtypes(kDoubles);
  }
  add(t, "sum_dim", {kPlain}, CALL(csr(x[0]).sum(1, /*keepdim=*/true).to_dense()))
      .skip(kLibTorchGradients, kNoFormula);
  add(t, "norm linalg_vector_norm", {kPlain}, CALL(repeated(x[0]).norm(3)))
      .also({kHybrid})
      .dtypes(kFloating | kComplex)
      .skip(kLibTorchGradients, kNoFormula);
}

void add_rearrangements(Table& t) {
  add(t, "t", {kPlain}, CALL(repeated(x[0]).t().to_dense())).also({kNone});
  add(t, "t", {kPlain}, CALL(csr(x[0]).t().to_dense()));
  add(t, "t", {kPlain}, CALL(repeated(x[0]).clone().t_().to_dense()));
  add_unary(t, "transpose", CALL(repeated(x[0]).transpose(1, 0).to_dense()));
  add(t, "permute", {{5, 2, 3}},
      CALL(repeated(x[0]).unsqueeze(1).permute({2, 0, 1, 4, 3}).to_dense()))
      .skip(kLibTorchGradients, kNoFormula);
  for (const int64_t dim : {0, 1, -1}) {
    add_unary(t, "unsqueeze", CALL(repeated(x[0]).unsqueeze(dim).to_dense()))
        .skip(kLibTorchGradients, kNoFormula);
    add_unary(t, "select", CALL(repeated(x[0]).select(dim, 1).to_dense()))
        .skip(kLibTorchGradients, kNoFormula);
    add(t, "index_select", {kHybrid, longs({1, 0, 1})},
        CALL(repeated(x[0]).index_select(dim, x[1]).to_dense()))
        .also({kNone, longs({2})})
        .also({kPlain, longs({})})
        .skip(kLibTorchGradients, kNoFormula);
    add(t, "cat", {kHybrid, {3, 2}},
        CALL(torch::cat({repeated(x[0]), coalesced(x[1])}, dim).to_dense()))
        .also({kNone, kPlain})
        .skip(kLibTorchGradients, kNoFormula);
    add(t, "stack", {kHybrid, {3, 2}},
        CALL(torch::stack({repeated(x[0]), coalesced(x[1])}, dim).to_dense()));
  }
}

// A [rows, columns] matrix whose first row holds half of the entries.
Tensor skewed(const Tensor& values, const Tensor& places, int64_t rows, int64_t columns) {
  const Tensor row = (torch::arange(values.size(0), places.options()) - values.size(0) / 2);
  return at::sparse_coo_tensor(torch::stack({row.clamp_min(0) % rows, places}), values,
                               {rows, columns});
}

Sample& product(Table& t, const char* ids, std::initializer_list<Input> inputs, const Forms& forms,
                Table::Location location = Table::Location::current()) {
  return add(t, ids, inputs, forms, location).skip(kAutocast, "it narrows some sparse products");
}

void add_products(Table& t) {
  for (const Make make : {repeated, csr}) {
    product(t, "mm", {kPlain, {4, 2}}, CALL(make(x[0]).mm(x[1])))
        .also({kNone, {4, 2}})
        .also({kPlain, {4, 0}})
        .dtypes(kNumeric);
    product(t, "mm", {{2, 3}, kPlain}, CALL(x[0].mm(make(x[1]))));
    product(t, "mm", {kPlain, {4}}, CALL(make(x[0]).mm(make(x[1]).t()).to_dense()))
        .dtypes(make == csr ? kDoubles : kNumeric)
        .also({kNone, kPlain})
        .skip(make == csr ? kLibTorchGradients : 0U, kNoFormula);
    product(t, "addmm", {{3, 2}, kPlain, {4, 2}}, CALL(torch::addmm(x[0], make(x[1]), x[2], 2, 3)))
        .also({{2}, kPlain, {4, 2}});
    product(t, "mv", {kPlain, {4}}, CALL(make(x[0]).mv(x[1])));
  }
  // Widths with every mix of whole and partial vectors.
  product(t, "sparse_mm", {kPlain, {4, 1}}, CALL(at::_sparse_mm(repeated(x[0]), x[1])))
      .also({kPlain, {4, 16}})
      .also({kPlain, {4, 47}})
      .also({kPlain, {4, 115}})
      .dtypes(kFullPrecision);
  product(t, "sparse_mm", {{6000}, indices({6000}, 2500), {2500, 19}},
          CALL(at::_sparse_mm(skewed(x[0], x[1], 700, 2500), x[2])))
      .dtypes(kFullPrecision);
  product(t, "sparse_addmm", {{3, 2}, kPlain, {4, 2}},
          CALL(at::_sparse_addmm(x[0], repeated(x[1]), x[2], 0, 2)));
  product(t, "sparse_sampled_addmm", {kPlain, {3, 19}, {19, 4}},
          CALL(at::sparse_sampled_addmm(csr(x[0]), x[1], x[2], 2, 3).to_dense()))
      .also({kNone, {3, 2}, {2, 4}})
      .also({kPlain, {3, 0}, {0, 4}})
      .dtypes(kNumeric);
  product(t, "matmul", {kPlain, {4, 2}}, CALL(repeated(x[0]).matmul(x[1]))).also({kPlain, {4}});
  product(t, "matmul", {kPlain, {2, 4, 3}}, CALL(repeated(x[0]).matmul(x[1])))
      .skip(kLibTorch, kNoKernel, kComplex);
  product(t, "matmul", {{2, 5, 3}, kPlain}, CALL(x[0].matmul(repeated(x[1])))).also({{3}, kPlain});
  product(t, "linear", {kPlain, {2, 4}, {2}}, CALL(torch::linear(repeated(x[0]), x[1], x[2])));
  product(t, "linear", {{2, 4}, kPlain, {3}}, CALL(torch::linear(x[0], csr(x[1]), x[2])));
}

// The weights are not leaves, so the checks get their gradients as strided tensors.
void add_sparse_gradients(Table& t) {
  for (const int64_t padding : {-1, 1}) {
    add(t, "embedding", {{4, 3}, indices({2, 3}, 4)},
        CALL(torch::embedding(x[0] * 2, x[1], padding, false, /*sparse=*/true)))
        .also({{4, 3}, indices({0}, 4)})
        .dtypes(kFloating | kComplex)
        .skip(padding < 0 ? 0U : kGradcheck, "the padding row is read but gets no gradient");
    add(t, "embedding_sparse_backward", {{2, 3, 2}, indices({2, 3}, 4)},
        CALL(torch::embedding_sparse_backward(x[0], x[1], 4, padding, false).to_dense()))
        .dtypes(kFloating | kComplex);
  }
  add(t, "embedding_sparse_backward", {{2, 3, 2}, indices({2, 3}, 4)},
      CALL(torch::embedding_sparse_backward(x[0], x[1], 4, 0, true).to_dense()))
      .dtypes(kFloating)
      .skip(kLibTorch, "it does not scale sparse gradients by frequency");
  add(t, "gather", {{3, 4}, indices({2, 5}, 4)},
      CALL((x[0] * 2).gather(-1, x[1], /*sparse_grad=*/true)))
      .also({{4}, indices({}, 4)})
      .also({{}, indices({3}, 1)})
      .also({{3, 4}, indices({3, 0}, 4)})
      .dtypes(kFloating | kComplex);
}

const Registration kSamples([](Table& t) {
  add_factories(t);
  add_accessors(t);
  add_conversions(t);
  add_pointwise(t);
  add_arithmetic(t);
  add_reductions(t);
  add_rearrangements(t);
  add_products(t);
  add_sparse_gradients(t);
});

}  // namespace
}  // namespace samples
