#pragma once

#include "taper/aten/core/spec.h"
#include "taper/aten/core/tensor_base.h"

namespace at::shape {

/// The dimension that holds the classes in an input of this rank.
constexpr int64_t class_dim(int64_t rank) { return rank > 1 ? 1 : 0; }

/// Throws unless `reduction` is one of `at::Reduction`.
void check_reduction(const char* op, int64_t reduction);

/// Throws unless `self` has floating scores for each class, and `weight`, if any, one per class.
void check_class_scores(const char* op, const TensorBase& self, const TensorBase& weight);

/// A loss of scores against class indices.
Spec class_loss(const char* op, const TensorBase& self, const TensorBase& target,
                const TensorBase& weight, int64_t reduction);

}  // namespace at::shape
