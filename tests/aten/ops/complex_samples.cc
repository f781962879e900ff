// What only complex numbers have. The other ops that take them say `kComplex` in their own rows.

#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

constexpr c10::complex<double> kFactor(0.5, -1.5);

void add_parts(Table& t) {
  t.unary("view_as_real", CALL(torch::view_as_real(x[0].resolve_conj()))).dtypes(kComplex);
  t.add("view_as_complex", {Input{3, 4, 2}.contiguous()}, FORMS(view_as_complex))
      .also({Input{2}.contiguous()})
      .also({Input{0, 2}.contiguous()})
      .dtypes(kFullPrecision);
  t.unary("real", FORMS(real)).dtypes(kFullPrecision | kComplex);
  t.unary("imag", FORMS(imag)).dtypes(kComplex);
  t.binary("complex_of_parts", CALL(torch::complex(x[0], x[1])))
      .out(CALL(torch::complex_out(x.out[0], x[0], x[1])))
      .dtypes(kFullPrecision);
  t.binary("polar", FORMS(polar, x[1]), positives()).dtypes(kFullPrecision);
  t.unary("abs magnitude", FORMS(abs), divisors()).dtypes(kComplex);
  t.unary("angle", FORMS(angle), divisors()).dtypes(kInexact | kLongs);
  t.unary("sgn", FORMS(sgn), divisors())
      .dtypes(kInexact | kLongs)
      .skip(kLibTorchGradients, "LibTorch's zero gradient has no memory to read", kFloating);
  for (const auto& [id, forms] :
       {std::pair{"abs", FORMS(abs)}, {"angle", FORMS(angle)}, {"sgn", FORMS(sgn)}}) {
    t.add(id, {values({0, 2, 0, -1})}, forms)
        .dtypes(kComplex)
        .skip(kGradcheck, "there is no derivative at zero");
  }
  t.unary("isreal", FORMS(isreal), Input().holding({0, 1, 2})).dtypes(kAllTypes | kComplex);
  t.add("matrix_transpose", {{2, 3, 4}}, CALL(x[0].mT())).also({{0, 2}}).dtypes(kInexact);
  t.add("adjoint", {{2, 3, 4}}, FORMS(adjoint)).also({{3, 1}}).dtypes(kInexact);
}

void add_complex_numbers(Table& t) {
  const auto add = [&](const char* id, std::initializer_list<Input> inputs, const Forms& forms,
                       Table::Location location = Table::Location::current()) -> Sample& {
    return t.add(id, inputs, forms, location).dtypes(kComplex);
  };
  // These turn a real tensor into a complex one too.
  for (const auto& [id, forms] : {std::pair{"add_scalar", FORMS(add, kFactor)},
                                  {"rsub_scalar", FORMS(rsub, kFactor)},
                                  {"mul_scalar", FORMS(mul, kFactor)},
                                  {"div_scalar", FORMS(div, kFactor)},
                                  {"pow_scalar", FORMS(pow, kFactor)},
                                  {"pow_of_scalar", CALL(torch::pow(kFactor, x[0]))},
                                  {"eq_scalar", FORMS(eq, kFactor)},
                                  {"where_scalar_other", CALL(x[0].where(x[1], kFactor))}}) {
    t.add(id, {divisors({19}), mask({19})}, forms)
        .dtypes(kFullPrecision | kComplex)
        .skip(kAutocast, "it has a complex BFloat16");
  }
  add("div", {divisors({19})}, CALL(kFactor / x[0]));
  add("add", {{19}, {19}}, FORMS(add, x[1], kFactor));
  add("sub", {{19}, {19}}, FORMS(sub, x[1], kFactor));
  add("lerp_scalar", {{19}, {19}}, FORMS(lerp, x[1], kFactor));
  add("addcmul", {{19}, {19}, {19}}, FORMS(addcmul, x[1], x[2], kFactor));
  add("addcdiv", {{19}, {19}, divisors({19})}, FORMS(addcdiv, x[1], x[2], kFactor));
  add("pow_of_scalar", {{19}}, CALL(torch::pow(-2, x[0])));
  add("div_mode_scalar", {{19}}, FORMS(div, kFactor, std::nullopt));
  add("where_scalars", {mask({5})}, CALL(torch::where(x[0], kFactor, 2)));
  add("where_nonzero", {values({0, 1, 0, 2}).constant()}, CALL(torch::where(x[0])));
  add("new_ones", {Input{2}.constant()}, CALL(x[0].new_ones({3})));
  add("fill", {{3, 4}}, FORMS(fill, kFactor));
  add("masked_fill", {{3, 4}, mask({4})}, FORMS(masked_fill, x[1], kFactor));
  add("index_fill", {{3, 4}, longs({2, 0})}, FORMS(index_fill, 1, x[1], kFactor));
  add("scatter_value", {{3, 4}, indices({2, 3}, 3)}, FORMS(scatter, 0, x[1], kFactor));
  add("index_add", {{3, 2}, longs({2, 2}), {2, 2}}, FORMS(index_add, 0, x[1], x[2], kFactor))
      .skip(kLibTorchGradients, "LibTorch forgets to conjugate alpha");
  add("addmm", {{5}, {3, 4}, {4, 5}}, FORMS(addmm, x[1], x[2], kFactor, kFactor * kFactor));
  add("baddbmm", {{5}, {2, 3, 4}, {2, 4, 5}}, FORMS(baddbmm, x[1], x[2], -kFactor, kFactor));
  add("constant_pad_nd", {{2, 3}}, CALL(torch::constant_pad_nd(x[0], {1, 2}, kFactor)));
  add("linspace", {}, CALL(torch::linspace(kFactor, 2, 5, x.options())));
  add("full", {},
      CALL(std::tuple(torch::full({2}, kFactor, x.options()), torch::full({}, kFactor))));
}

// A real input gets a real gradient, whichever side it is on.
void add_real_operands(Table& t) {
  const Input numbers = divisors({2, 5}), reals = divisors({5}).real();
  for (const auto& [id, forms] : {std::pair{"add", FORMS(add, x[1])},
                                  {"sub", FORMS(sub, x[1])},
                                  {"mul", FORMS(mul, x[1])},
                                  {"div", FORMS(div, x[1])},
                                  {"pow", FORMS(pow, x[1])},
                                  {"ne", FORMS(ne, x[1])},
                                  {"addcmul", FORMS(addcmul, x[1], x[1])},
                                  {"cat", CALL(torch::cat({x[0].flatten(), x[1].flatten()}))},
                                  {"stack", CALL(torch::stack({x[0].sum(), x[1].sum()}))}}) {
    t.add(id, {numbers, reals}, forms)
        .also({reals, numbers})
        .also({numbers, divisors().real()})
        .dtypes(kComplex);
  }
  t.add("where", {numbers, reals, mask({5})}, CALL(x[0].where(x[2], x[1])))
      .also({reals, numbers, mask({5})})
      .dtypes(kComplex)
      .skip(kLibTorchGradients, "LibTorch's backward throws for a real operand");
  t.add("copy", {numbers, reals}, CALL(x[0].clone().copy_(x[1])))
      .inplace(CALL(x[0].copy_(x[1])))
      .also({numbers.real(), numbers})
      .dtypes(kComplex);
  t.add("l1_loss", {numbers, numbers}, FORMS(l1_loss, x[1])).dtypes(kComplex);
}

void add_casts(Table& t) {
  const char* no_cast = "LibTorch's backward forgets the cast, and throws or is wrong";
  for (const ScalarType dtype : {torch::kComplexDouble, torch::kDouble}) {
    t.add("to_dtype", {{3, 5}}, CALL(x[0].to(dtype))).dtypes(kInexact | kLongs);
    t.add("sum_dim", {{3, 5}}, FORMS(sum, 1, false, dtype))
        .dtypes(kFullPrecision | kComplex)
        .skip(kLibTorchGradients, no_cast);
    t.add("mean_dim", {{3, 5}}, FORMS(mean, 1, false, dtype))
        .dtypes(kFullPrecision | kComplex)
        .skip(kLibTorchGradients, no_cast);
    t.add("prod_dim", {{3, 5}}, FORMS(prod, 1, false, dtype))
        .dtypes(kFullPrecision | kComplex)
        .skip(kLibTorchGradients, no_cast);
    t.add("cumsum", {{3, 5}}, CALL(x[0].cumsum(1, dtype))).dtypes(kFullPrecision | kComplex);
  }
  t.add("to_dtype", {{3, 5}}, CALL(x[0].to(torch::kComplexFloat)))
      .dtypes(kFullPrecision | kComplex)
      .skip(kGradcheck | kPrecision, "the result is rounded to a narrow type");
  for (const ScalarType dtype : {torch::kBool, torch::kLong}) {
    t.add("to_dtype", {values({0, 2.5, -1.25}).constant()}, CALL(x[0].to(dtype))).dtypes(kComplex);
  }
  t.add("to_type", {{3}}, CALL(x[0].toType(torch::kComplexDouble))).dtypes(kComplex);
  t.add("to_device", {{3}}, CALL(x[0].to(torch::kCPU, torch::kComplexDouble))).dtypes(kComplex);
  t.add("norm", {{3, 4}}, FORMS(norm, 3)).dtypes(kComplex);
  t.add("norm_dtype norm_dims_dtype", {{3, 4}},
        CALL(x[0].norm(3, torch::kComplexDouble) * x[0].norm(2, {0}, false, torch::kComplexDouble)))
      .dtypes(kComplex)
      .skip(kLibTorch, "LibTorch wants the real result to have the complex dtype");
  t.add("linalg_vector_norm", {{2, 3, 4}},
        FORMS(linalg_vector_norm, 2, {0, 2}, true, torch::kComplexDouble))
      .dtypes(kComplex);
}

// The other rows of these ops keep to the right half plane, or to the unit disc.
void add_whole_plane(Table& t) {
  for (const auto& [id, forms] : {std::pair{"sqrt", FORMS(sqrt)},
                                  {"rsqrt", FORMS(rsqrt)},
                                  {"log", FORMS(log)},
                                  {"log1p", FORMS(log1p)},
                                  {"asin", FORMS(asin)},
                                  {"acos", FORMS(acos)},
                                  {"acosh", FORMS(acosh)},
                                  {"atanh", FORMS(atanh)},
                                  {"pow_scalar", FORMS(pow, -0.5)}}) {
    t.add(id, {divisors({37})}, forms).dtypes(kComplex);
  }
}

// Rows that have real dtypes too keep their large cases for those.
void add_large_cases(Table& t) {
  t.binary("mul", FORMS(mul, x[1])).dtypes(kComplex);
  t.add("mm", {{131, 70}, {70, 150}}, FORMS(mm, x[1])).dtypes(kComplex);
  t.add("sum_dim", {{2, 131}}, FORMS(sum, -1, true))
      .also({{0, 128}})
      .also({{33, 256}})
      .dtypes(kComplex);
}

const Registration kComplexSamples([](Table& t) {
  add_parts(t);
  add_complex_numbers(t);
  add_real_operands(t);
  add_casts(t);
  add_whole_plane(t);
  add_large_cases(t);
});

}  // namespace
}  // namespace samples
