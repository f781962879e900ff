// Linear algebra. Vectors that are free up to a phase appear only in products that cancel it.

#include <cmath>

#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

using std::get;
using std::nullopt;

constexpr unsigned kBothFields = kFullPrecision | kComplex;

Sample& row(Table& t, const char* ids, std::initializer_list<Input> inputs, const Forms& forms,
            Table::Location location = Table::Location::current()) {
  return t.add(ids, inputs, forms, location)
      .dtypes(kDoubles)
      .skip(kNodeNames, "it is made of other ops")
      .loosen(10, "a solve magnifies rounding");
}

/// Far from singular, and with its spectrum spread out.
Tensor sound(const Tensor& x) {
  const Tensor steps =
      torch::arange(1, x.size(-1) + 1, x.options().dtype(torch::kDouble)).to(x.scalar_type());
  return x / 4 + torch::eye(x.size(-2), x.size(-1), x.options()) * steps * 2;
}

/// The same, in an order that takes pivoting.
Tensor shuffled(const Tensor& x) { return sound(x).roll(1, -2); }
Tensor definite(const Tensor& x) { return (sound(x) + sound(x).mH()) / 2; }

Outputs unpacked(const Tensor& a) {
  const auto [packed, pivots] = torch::linalg_lu_factor(a);
  return torch::lu_unpack(packed, pivots);
}

Tensor solved_by_factors(const Tensor& a, const Tensor& b, bool left, bool adjoint) {
  const auto [packed, pivots, info] = torch::linalg_lu_factor_ex(a);
  return left && !adjoint ? torch::lu_solve(b, packed, pivots)
                          : torch::linalg_lu_solve(packed, pivots, b, left, adjoint);
}

Outputs projections(const Tensor& u, const Tensor& values, const Tensor& vh) {
  return std::tuple(values, (u * values.cos().unsqueeze(-2)).matmul(vh), u.abs().square(),
                    vh.abs().square());
}

Outputs of_eigh(const Tensor& a, const char* triangle) {
  const auto [values, vectors] = torch::linalg_eigh(a, triangle);
  return projections(vectors, values, vectors.mH());
}

Outputs of_svd(const Tensor& a, bool full) {
  const auto [u, s, vh] = torch::linalg_svd(a, full);
  return projections(u.slice(-1, 0, s.size(-1)), s, vh.slice(-2, 0, s.size(-1)));
}

Outputs of_old_svd(const Tensor& a) {
  const auto [u, s, v] = torch::svd(a);
  return projections(u, s, v.mH());
}

Outputs of_eig(const Tensor& a) {
  const auto [values, vectors] = torch::linalg_eig(a);
  const Tensor weighted = vectors * values.cos().unsqueeze(-2);
  return std::tuple(values.square().sum(-1), weighted.matmul(vectors.mH()));
}

void add_systems(Table& t) {
  row(t, "linalg_solve linalg_solve_ex", {{3, 3}, {3, 2}},
      CALL(torch::linalg_solve(shuffled(x[0]), x[1])))
      .out(CALL(torch::linalg_solve_out(x.out[0], shuffled(x[0]), x[1])))
      .also({{2, 3, 3}, {2, 3}})
      .also({{2, 1, 3, 3}, {2, 3, 1}})
      .also({{3, 3}, {2, 3, 2}})
      .also({{0, 3, 3}, {3}})
      .dtypes(kBothFields);
  row(t, "linalg_solve_ex", {{2, 3, 3}, {1, 3}},
      CALL(torch::linalg_solve_ex(shuffled(x[0]), x[1], false)))
      .dtypes(kDoubles | kComplex);
  row(t, "linalg_inv linalg_inv_ex inverse", {{2, 3, 3}}, CALL(shuffled(x[0]).inverse()))
      .also({{0, 0}})
      .also({{1, 1}})
      .dtypes(kBothFields);
  for (const bool upper : {false, true}) {
    for (const bool left : {false, true}) {
      row(t, "linalg_solve_triangular", {{2, 3, 3}, {3, 3}},
          CALL(torch::linalg_solve_triangular(sound(x[0]), x[1], upper, left, upper != left)))
          .dtypes(kDoubles | kComplex);
      row(t, "linalg_lu_solve lu_solve linalg_lu_factor_ex", {{2, 3, 3}, {2, 3, 3}},
          CALL(solved_by_factors(shuffled(x[0]), x[1], left, upper)));
    }
    row(t, "triangular_solve", {{3, 3}, {2, 3, 2}},
        CALL(get<0>(torch::triangular_solve(x[1], sound(x[0]), upper, true))));
    row(t, "cholesky_solve", {{3, 3}, {3, 2}},
        CALL(torch::cholesky_solve(x[1], torch::linalg_cholesky(definite(x[0]), upper), upper)))
        .dtypes(kDoubles | kComplex);
    row(t, "cholesky_inverse", {{2, 3, 3}},
        CALL(torch::cholesky_inverse(torch::linalg_cholesky(definite(x[0]), upper), upper)));
  }
  row(t, "linalg_tensorinv", {{4, 4}},
      CALL(torch::linalg_tensorinv(sound(x[0]).reshape({4, 2, 2}), 1)));
  row(t, "linalg_tensorsolve", {{4, 4}, {4}},
      CALL(torch::linalg_tensorsolve(sound(x[0]).reshape({2, 2, 4}), x[1], IntArrayRef{1, 0})));
  row(t, "linalg_det det", {{2, 3, 3}}, FORMS(det))
      .also({{1, 1}})
      .also({{0, 0}})
      .dtypes(kBothFields);
  row(t, "slogdet", {{2, 3, 3}}, CALL(torch::linalg_slogdet(shuffled(x[0]))))
      .also({{2, 2}})
      .dtypes(kBothFields);
  row(t, "logdet", {{2, 3, 3}}, CALL(sound(x[0]).logdet())).dtypes(kDoubles | kComplex);
  row(t, "matrix_power", {{3, 3}}, CALL(sound(x[0]).matrix_power(-3)));
}

void add_factorizations(Table& t) {
  for (const bool upper : {false, true}) {
    row(t, "linalg_cholesky linalg_cholesky_ex", {{2, 3, 3}},
        CALL(torch::linalg_cholesky_ex(definite(x[0]), upper)))
        .dtypes(kBothFields);
  }
  row(t, "linalg_lu_factor lu_unpack", {{2, 3, 3}}, CALL(unpacked(shuffled(x[0]))))
      .dtypes(kBothFields);
  row(t, "linalg_lu", {{4, 2}}, CALL(torch::linalg_lu(shuffled(x[0]))))
      .also({{2, 4}})
      .dtypes(kDoubles | kComplex);
  row(t, "linalg_qr", {{2, 3, 3}}, CALL(torch::linalg_qr(sound(x[0]))))
      .also({{4, 2}})
      .also({{2, 4}})
      .dtypes(kBothFields);
  for (const char* mode : {"complete", "r"}) {
    row(t, "linalg_qr", {Input{4, 2}.constant()}, FORMS(linalg_qr, mode))
        .also({Input{2, 4}.constant()})
        .also({Input{3, 0}.constant()});
  }
  row(t, "geqrf", {Input{2, 4, 3}.constant()}, FORMS(geqrf)).dtypes(kDoubles | kComplex);
  row(t, "orgqr", {{2, 4, 3}, {2, 2}}, FORMS(orgqr, x[1])).dtypes(kDoubles | kComplex);
  for (const bool left : {false, true}) {
    for (const bool transpose : {false, true}) {
      row(t, "ormqr", {{3, 2}, {2}, {3, 3}}, FORMS(ormqr, x[1], x[2], left, transpose))
          .dtypes(kComplex)
          .skip(kLibTorchGradients, "it takes the reflectors to be unitary");
    }
  }
  row(t, "cholesky", {{3, 3}}, {FORM_IF_VALID(cholesky(definite(x[0])))})
      .skip(kLibTorch, "LibTorch has dropped it");
  row(t, "qr", {{3, 2}}, FORMS(qr)).skip(kLibTorch, "LibTorch has dropped it");
}

void add_spectra(Table& t) {
  for (const char* triangle : {"L", "U"}) {
    row(t, "linalg_eigh", {{2, 3, 3}}, CALL(of_eigh(definite(x[0]), triangle))).dtypes(kBothFields);
    row(t, "linalg_eigvalsh", {Input{3, 3}.constant()}, FORMS(linalg_eigvalsh, triangle))
        .also({Input{0, 0}.constant()});
  }
  row(t, "linalg_eigvalsh", {{3, 3}}, CALL(torch::linalg_eigvalsh(definite(x[0]))))
      .dtypes(kDoubles | kComplex);
  row(t, "linalg_eig", {{2, 3, 3}}, CALL(of_eig(shuffled(x[0])))).dtypes(kDoubles | kComplex);
  row(t, "linalg_eigvals", {{3, 3}}, CALL(torch::linalg_eigvals(shuffled(x[0])).sin().sum()))
      .dtypes(kBothFields);
  row(t, "linalg_svd", {{2, 3, 3}}, CALL(of_svd(sound(x[0]), false)))
      .also({{4, 2}})
      .also({{2, 4}})
      .dtypes(kBothFields);
  row(t, "linalg_svd", {{4, 2}}, CALL(of_svd(sound(x[0]), true))).also({{2, 4}});
  row(t, "svd", {{3, 2}}, CALL(of_old_svd(sound(x[0])))).dtypes(kComplex);
  row(t, "linalg_svdvals", {{2, 2, 3}}, FORMS(linalg_svdvals))
      .also({{0, 3}})
      .dtypes(kDoubles | kComplex);
  row(t, "linalg_pinv", {{2, 3, 2}}, CALL(torch::linalg_pinv(sound(x[0]))))
      .skip(kAutocast, kNarrowsInside)
      .also({{2, 3}})
      .dtypes(kBothFields);
  row(t, "pinverse linalg_pinv_rcond linalg_pinv_rcond_number", {{4, 2}, {2, 3}},
      CALL(sound(x[0]).matmul(sound(x[1])).pinverse(1e-10)));
  row(t, "linalg_pinv_numbers", {{3, 3}}, CALL(torch::linalg_pinv(definite(x[0]), 3.0, 0.0, true)))
      .skip(kLibTorchGradients, "it ignores what was dropped");
  row(t, "linalg_matrix_rank", {{2, 4, 2}, {2, 3}},
      CALL(torch::linalg_matrix_rank(x[0].matmul(x[1]))))
      .dtypes(kBothFields);
  row(t, "linalg_matrix_rank_numbers", {{3, 3}},
      CALL(torch::linalg_matrix_rank(sound(x[0]), nullopt, std::optional(0.5))));
  row(t, "linalg_matrix_rank_tol linalg_matrix_rank_tol_number", {{3, 3}},
      CALL(torch::linalg_matrix_rank(sound(x[0]), 3.0, true)));
  for (const char* driver : {"gels", "gelsy", "gelsd"}) {
    row(t, "linalg_lstsq", {Input{2, 4, 2}.constant(), Input{2, 4, 3}.constant()},
        CALL(torch::linalg_lstsq(sound(x[0]), x[1], nullopt, driver)));
  }
  row(t, "linalg_lstsq", {{4, 2}, {4}}, CALL(get<0>(torch::linalg_lstsq(sound(x[0]), x[1]))))
      .also({{2, 3}, {2, 2}})
      .dtypes(kDoubles | kComplex);
}

void add_functions(Table& t) {
  for (const double order : {1.0, -1.0, 2.0, -2.0, HUGE_VAL, -HUGE_VAL}) {
    row(t, "linalg_matrix_norm", {{3, 2, 4}}, FORMS(linalg_matrix_norm, order, {2, 0}, order > 0));
    row(t, "linalg_cond", {{3, 3}}, CALL(torch::linalg_cond(sound(x[0]), order)))
        .skip(kLibTorchGradients, "LibTorch overwrites what its backward needs");
  }
  for (const char* name : {"fro", "nuc"}) {
    row(t, "linalg_matrix_norm_named linalg_norm_named", {{3, 2}}, FORMS(linalg_norm, name))
        .dtypes(kDoubles | kComplex);
    row(t, "linalg_cond_named", {{3, 3}}, CALL(torch::linalg_cond(sound(x[0]), name)))
        .skip(kLibTorchGradients, "LibTorch overwrites what its backward needs");
  }
  row(t, "linalg_norm", {{3, 2, 2}}, FORMS(linalg_norm));
  row(t, "linalg_norm", {{3, 2}}, FORMS(linalg_norm, 1)).also({{3}});
  row(t, "nuclear_norm", {{3, 2}}, FORMS(nuclear_norm));
  row(t, "nuclear_norm_dims", {{3, 2, 2}}, FORMS(nuclear_norm, IntArrayRef{0, 2}, true));
  row(t, "frobenius_norm", {{3, 2, 2}}, FORMS(frobenius_norm, IntArrayRef{0, 2}));
  row(t, "matrix_exp", {{2, 3, 3}}, FORMS(matrix_exp)).dtypes(kDoubles | kComplex);
  row(t, "linalg_vander", {{2, 3}}, FORMS(linalg_vander, 4)).dtypes(kDoubles | kLongs);
  row(t, "vander", {Input{3}.constant()}, FORMS(vander));
  row(t, "chain_matmul", {{2, 3}, {3, 2}, {2, 1}}, CALL(torch::chain_matmul({x[0], x[1], x[2]})));
}

const Registration kSamples([](Table& t) {
  add_systems(t);
  add_factorizations(t);
  add_spectra(t);
  add_functions(t);
});

}  // namespace
}  // namespace samples
