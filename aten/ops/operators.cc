#include "taper/aten/ops/operators.h"

#include "taper/aten/ops/pointwise/ops.gen.h"

namespace at {

Tensor operator+(const Tensor& x, const Tensor& y) { return x.add(y); }
Tensor operator+(const Tensor& x, const Scalar& y) { return x.add(y); }
Tensor operator+(const Scalar& x, const Tensor& y) { return y.add(x); }

Tensor operator-(const Tensor& x, const Tensor& y) { return x.sub(y); }
Tensor operator-(const Tensor& x, const Scalar& y) { return x.sub(y); }
Tensor operator-(const Scalar& x, const Tensor& y) { return at::rsub(y, x); }

Tensor operator*(const Tensor& x, const Tensor& y) { return x.mul(y); }
Tensor operator*(const Tensor& x, const Scalar& y) { return x.mul(y); }
Tensor operator*(const Scalar& x, const Tensor& y) { return y.mul(x); }

Tensor operator/(const Tensor& x, const Tensor& y) { return x.div(y); }
Tensor operator/(const Tensor& x, const Scalar& y) { return x.div(y); }
Tensor operator/(const Scalar& x, const Tensor& y) { return internal::div_from_scalar(x, y); }

Tensor operator%(const Tensor& x, const Tensor& y) { return x.remainder(y); }
Tensor operator%(const Tensor& x, const Scalar& y) { return x.remainder(y); }
Tensor operator%(const Scalar& x, const Tensor& y) { return at::remainder(x, y); }

Tensor operator&(const Tensor& x, const Tensor& y) { return x.bitwise_and(y); }
Tensor operator&(const Tensor& x, const Scalar& y) { return x.bitwise_and(y); }
Tensor operator&(const Scalar& x, const Tensor& y) { return y.bitwise_and(x); }

Tensor operator|(const Tensor& x, const Tensor& y) { return x.bitwise_or(y); }
Tensor operator|(const Tensor& x, const Scalar& y) { return x.bitwise_or(y); }
Tensor operator|(const Scalar& x, const Tensor& y) { return y.bitwise_or(x); }

Tensor operator^(const Tensor& x, const Tensor& y) { return x.bitwise_xor(y); }
Tensor operator^(const Tensor& x, const Scalar& y) { return x.bitwise_xor(y); }
Tensor operator^(const Scalar& x, const Tensor& y) { return y.bitwise_xor(x); }

Tensor operator==(const Tensor& x, const Tensor& y) { return x.eq(y); }
Tensor operator==(const Tensor& x, const Scalar& y) { return x.eq(y); }
Tensor operator==(const Scalar& x, const Tensor& y) { return y.eq(x); }

Tensor operator!=(const Tensor& x, const Tensor& y) { return x.ne(y); }
Tensor operator!=(const Tensor& x, const Scalar& y) { return x.ne(y); }
Tensor operator!=(const Scalar& x, const Tensor& y) { return y.ne(x); }

Tensor operator<(const Tensor& x, const Tensor& y) { return x.lt(y); }
Tensor operator<(const Tensor& x, const Scalar& y) { return x.lt(y); }
Tensor operator<(const Scalar& x, const Tensor& y) { return y.gt(x); }

Tensor operator<=(const Tensor& x, const Tensor& y) { return x.le(y); }
Tensor operator<=(const Tensor& x, const Scalar& y) { return x.le(y); }
Tensor operator<=(const Scalar& x, const Tensor& y) { return y.ge(x); }

Tensor operator>(const Tensor& x, const Tensor& y) { return x.gt(y); }
Tensor operator>(const Tensor& x, const Scalar& y) { return x.gt(y); }
Tensor operator>(const Scalar& x, const Tensor& y) { return y.lt(x); }

Tensor operator>=(const Tensor& x, const Tensor& y) { return x.ge(y); }
Tensor operator>=(const Tensor& x, const Scalar& y) { return x.ge(y); }
Tensor operator>=(const Scalar& x, const Tensor& y) { return y.le(x); }

}  // namespace at
