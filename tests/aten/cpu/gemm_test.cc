#include "taper/aten/cpu/matmul/gemm.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "taper/aten/core/parallel.h"
#include "taper/tests/aten/cpu/instruction_sets.h"

namespace at::cpu {
namespace {

enum class Order : uint8_t { kRows, kColumns, kGaps };
constexpr Order kOrders[] = {Order::kRows, Order::kColumns, Order::kGaps};

/// Small integers, so that every sum is exact, in a buffer with no slack for a sanitizer to miss.
template <class T>
struct Operand {
  Operand(int64_t rows, int64_t cols, Order order, uint32_t seed)
      : values(rows * cols * (order == Order::kGaps ? 2 : 1)),
        matrix(order == Order::kRows      ? row_major(values.data(), rows, cols)
               : order == Order::kColumns ? row_major(values.data(), cols, rows).t()
                                          : Matrix<T>{values.data(), rows, cols, 2 * cols, 2}) {
    for (T& value : values) {
      seed = seed * 1664525 + 1013904223;
      value = static_cast<T>(static_cast<int64_t>(seed >> 29) - 4);
    }
  }

  std::vector<T> values;
  Matrix<T> matrix;
};

template <class T>
testing::AssertionResult matches_plain_loops(const Product<T>& p) {
  std::vector<T> expected;
  for (int64_t i = 0; i < p.c.rows; ++i) {
    for (int64_t j = 0; j < p.c.cols; ++j) {
      T sum = 0;
      for (int64_t k = 0; k < p.a.cols; ++k) sum += p.a(i, k) * p.b(k, j);
      expected.push_back(p.alpha * sum + (p.addend.data ? p.beta * p.addend(i, j) : 0));
    }
  }
  gemm(p);
  for (int64_t i = 0; i < p.c.rows; ++i) {
    for (int64_t j = 0; j < p.c.cols; ++j) {
      if (p.c(i, j) == expected[i * p.c.cols + j]) continue;
      return testing::AssertionFailure()
             << p.c.rows << "x" << p.c.cols << "x" << p.a.cols << " differs at " << i << ", " << j;
    }
  }
  return testing::AssertionSuccess();
}

template <class T>
void expect_right_in_every_order(int64_t rows, int64_t cols, int64_t depth) {
  for (Order a_order : kOrders) {
    for (Order b_order : kOrders) {
      const Operand<T> a(rows, depth, a_order, 1), b(depth, cols, b_order, 2);
      const Operand<T> c(rows, cols, Order::kRows, 3);
      ASSERT_TRUE(matches_plain_loops<T>({.c = c.matrix, .a = a.matrix, .b = b.matrix}));
    }
  }
}

TEST(Gemm, EveryTileShapeAndVectorTailIsRight) {
  for_each_instruction_set([] {
    for (int64_t rows = 1; rows <= 14; ++rows) {
      for (int64_t cols : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 32, 33, 48, 49, 64, 65}) {
        for (int64_t depth : {1, 5, 35}) {
          expect_right_in_every_order<float>(rows, cols, depth);
          expect_right_in_every_order<double>(rows, cols, depth);
        }
      }
    }
  });
}

TEST(Gemm, SizesPastEveryBlockAreRight) {
  constexpr std::array<int64_t, 3> kSizes[] = {
      {55, 150, 530},  // Several blocks of terms, of columns and of packed rows.
      {7, 2100, 40},   // Wide blocks of few terms.
      {3, 301, 50},    // A streamed `b`.
      {9, 5, 1100},    // Inner products in two passes.
      {2, 3, 40001},   // Pairwise halves.
      {700, 1, 500},   // One column, shared among threads.
  };
  for (const auto& size : kSizes) {
    const auto [rows, cols, depth] = size;
    for_each_instruction_set([&] {
      expect_right_in_every_order<float>(rows, cols, depth);
      expect_right_in_every_order<double>(rows, cols, depth);
    });
    expect_right_in_every_order<uint64_t>(rows, cols, depth);
  }
}

TEST(Gemm, ResultAndAddendTakeAnyStrides) {
  for_each_instruction_set([] {
    for (int64_t depth : {0, 3, 600}) {
      for (int64_t cols : {1, 3, 37}) {
        const Operand<float> a(7, depth, Order::kRows, 1), b(depth, cols, Order::kColumns, 2);
        const Operand<float> other(7, cols, Order::kGaps, 3);
        const Matrix<const float> row = {other.values.data(), 7, cols, 0, 1};
        const Matrix<const float> column = {other.values.data(), 7, cols, 1, 0};
        for (Order order : kOrders) {
          const Operand<float> c(7, cols, order, 4);
          for (Matrix<const float> addend :
               std::array<Matrix<const float>, 4>{c.matrix, other.matrix, row, column}) {
            ASSERT_TRUE(matches_plain_loops<float>({c.matrix, a.matrix, b.matrix, addend, 2, -3}));
          }
        }
      }
    }
  });
}

TEST(Gemm, RoundingDoesNotDependOnTheThreadCount) {
  const int previous = get_num_threads();
  constexpr std::array<int64_t, 3> kSizes[] = {{101, 75, 600}, {2, 3001, 300}, {1001, 3, 1100}};
  for (const auto& [rows, cols, depth] : kSizes) {
    for (Order order : kOrders) {
      Operand<float> a(rows, depth, Order::kRows, 1), b(depth, cols, order, 2);
      for (float& value : a.values) value = std::sin(value);
      std::vector<std::vector<float>> results;
      for (int threads : {1, 2, 7}) {
        set_num_threads(threads);
        const Operand<float> c(rows, cols, Order::kRows, 3);
        gemm<float>({c.matrix, a.matrix, b.matrix, c.matrix, 0.3F, 0.7F});
        results.push_back(c.values);
        EXPECT_TRUE(results.back() == results.front())
            << threads << " threads, " << rows << " rows";
      }
    }
  }
  set_num_threads(previous);
}

}  // namespace
}  // namespace at::cpu
