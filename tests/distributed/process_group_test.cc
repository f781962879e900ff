#include <c10d/ProcessGroupMPI.hpp>
#include <filesystem>
#include <fstream>
#include <memory>
#include <thread>
#include <vector>

#include "taper/tests/distributed/on_ranks.h"

namespace taper_test {
namespace {

using c10d::ReduceOp;
using std::chrono::milliseconds;
using testing::AllOf;
using testing::HasSubstr;
using Tensors = std::vector<Tensor>;

class Collectives : public OnRanks {
 protected:
  // Row `i` belongs to rank `i`.
  Tensor table(int64_t columns = 6) const { return numbers({size, columns}, 1); }

  Tensor reduced(const Tensor& all, ReduceOp op) const {
    const Tensor own = all[rank].clone().to(device);
    group->allreduce({own}, {op})->wait();
    return own;
  }
};

// These use what only MPI has, or more kernels than the emulator should compile.
using CpuCollectives = Collectives;

TEST_F(Collectives, AllreduceCombinesByEachOp) {
  const Tensor all = table().cpu();
  EXPECT_TRUE(is_near(reduced(all, ReduceOp::SUM), all.sum(0)));
  EXPECT_TRUE(is_near(reduced(all, ReduceOp::AVG), all.mean(0)));
  EXPECT_TRUE(is_near(reduced(all, ReduceOp::PRODUCT), all.prod(0)));
  EXPECT_TRUE(is_near(reduced(all, ReduceOp::MIN), all.amin(0)));
  EXPECT_TRUE(is_near(reduced(all, ReduceOp::MAX), all.amax(0)));
}

TEST_F(Collectives, AllreduceTakesEveryDtype) {
  const Tensor all = (table().cpu() * 3).abs().floor();
  for (const auto dtype : {torch::kBool, torch::kByte, torch::kShort, torch::kLong, torch::kHalf,
                           torch::kBFloat16, torch::kDouble, torch::kComplexFloat}) {
    EXPECT_TRUE(is_near(reduced(all.to(dtype), ReduceOp::SUM), all.sum(0).to(dtype))) << dtype;
  }
  const Tensor largest = torch::full({size, 2}, 65504, torch::kHalf);
  EXPECT_TRUE(is_near(reduced(largest, ReduceOp::AVG), largest[0]));
  EXPECT_EQ(reduced(torch::empty({size, 0}), ReduceOp::SUM).numel(), 0);
}

TEST_F(CpuCollectives, AllreduceCombinesBits) {
  const Tensor all = torch::pow(2, torch::arange(size) + 1) + 1;
  const int64_t others = (int64_t{2} << size) - 2;
  EXPECT_EQ(reduced(all, ReduceOp::BOR).item<int64_t>(), others + 1);
  EXPECT_EQ(reduced(all, ReduceOp::BXOR).item<int64_t>(), others + size % 2);
  EXPECT_EQ(reduced(all, ReduceOp::BAND).item<int64_t>(), size == 1 ? 3 : 1);
}

TEST_F(CpuCollectives, ALargeAllreduceGivesAllRanksTheSameBits) {
  const Tensor all = table(300'001), sum = reduced(all, ReduceOp::SUM), roots = sum.clone();
  group->broadcast({roots})->wait();
  EXPECT_TRUE(is_near(sum, all.sum(0)));
  EXPECT_TRUE(sum.equal(roots));
}

TEST_F(Collectives, RanksMayLayTheirTensorsOutDifferently) {
  const Tensor all = numbers({size, 3, 4}, 2), whole = torch::zeros({4, 6}, device);
  const Tensor own = rank == 0 ? whole.slice(1, 0, 6, 2).t() : whole.view({6, 4}).slice(0, 3);
  own.copy_(all[rank]);
  group->allreduce({own})->wait();
  EXPECT_TRUE(is_near(own, all.sum(0)));
  EXPECT_TRUE(is_near(whole.sum(), all.sum()));
}

TEST_F(CpuCollectives, AConjugateViewIsReducedByItsValues) {
  const Tensor all = torch::view_as_complex(numbers({size, 3, 2}, 2));
  const Tensor own = rank == 0 ? all[0].conj_physical().conj() : all[rank].clone();
  group->allreduce({own})->wait();
  EXPECT_TRUE(is_near(own, all.sum(0)));
}

TEST_F(Collectives, BroadcastAndReduceHaveARoot) {
  const Tensor all = table(), parameter = all[rank].clone().requires_grad_();
  group->broadcast({parameter}, {.rootRank = last})->wait();
  EXPECT_TRUE(is_near(parameter, all[last]));

  const Tensor own = all[rank].clone();
  group->reduce({own}, {.reduceOp = ReduceOp::AVG, .rootRank = last})->wait();
  EXPECT_TRUE(is_near(own, rank == last ? all.mean(0) : all[rank]));
}

TEST_F(Collectives, GathersAndScattersFollowTheRanksOrder) {
  const Tensor all = table();
  Tensor out = torch::zeros_like(all);
  group->allgather({out.unbind()}, {all[rank]})->wait();
  EXPECT_TRUE(is_near(out, all));

  out = torch::zeros_like(all);
  out[rank].copy_(all[rank]);
  group->_allgather_base(out, out[rank])->wait();
  EXPECT_TRUE(is_near(out, all));

  const auto if_root = [&](const Tensor& rows) {
    return rank == last ? std::vector<Tensors>{rows.unbind()} : std::vector<Tensors>();
  };
  out = torch::zeros_like(all);
  group->gather(if_root(out), {all[rank]}, {.rootRank = last})->wait();
  EXPECT_TRUE(is_near(out, rank == last ? all : torch::zeros_like(all)));

  out = torch::zeros_like(all[0]);
  group->scatter({out}, if_root(all), {.rootRank = last})->wait();
  EXPECT_TRUE(is_near(out, all[rank]));
}

TEST_F(Collectives, ReduceScatterGivesEachRankItsPart) {
  const Tensor all = numbers({size, size, 5}, 3), out = torch::zeros({5}, device);
  group->reduce_scatter({out}, {all[rank].unbind()})->wait();
  EXPECT_TRUE(is_near(out, all.sum(0)[rank]));
  group->_reduce_scatter_base(out, all[rank], {ReduceOp::AVG})->wait();
  EXPECT_TRUE(is_near(out, all.mean(0)[rank]));
}

TEST_F(Collectives, AMessagePassesDownTheRanks) {
  const Tensor all = table(), sum = torch::zeros_like(all[0]);
  if (rank > 0) group->recv({sum}, rank - 1, 0)->wait();
  if (rank < last) group->send({sum + all[rank]}, rank + 1, 0)->wait();
  EXPECT_TRUE(is_near(sum, all.slice(0, 0, rank).sum(0)));
}

TEST_F(CpuCollectives, MessagesAreMatchedByTag) {
  const int next = (rank + 1) % size, previous = (rank + last) % size;
  const Tensor all = table(), first = torch::empty({6}), second = torch::empty({6});
  group->send({all[rank]}, next, 1);
  group->send({-all[rank]}, next, 2);
  group->recv({second}, previous, 2)->wait();
  const auto any = group->recvAnysource({first}, 1);
  any->wait();
  EXPECT_EQ(any->sourceRank(), previous);
  EXPECT_TRUE(is_near(first, all[previous]));
  EXPECT_TRUE(is_near(second, -all[previous]));

  for (const int64_t length : {3, 9}) {
    group->send({all[rank]}, next, 3);
    const auto work = group->recv({torch::empty({length})}, previous, 3);
    EXPECT_THAT(error_of([&] { work->wait(); }), HasSubstr("a tensor of another size"));
    EXPECT_FALSE(work->isSuccess());
  }
}

TEST_F(CpuCollectives, OperationsGoOnWithoutTheirCaller) {
  if (size == 1) GTEST_SKIP();
  const Tensor all = table(), own = all[rank].clone(), signal = torch::zeros({1});
  // The last rank joins only when the first has seen that the collective is waiting for it.
  if (rank == last) group->recv({signal}, 0, 0)->wait();
  const std::shared_ptr<c10d::ProcessGroup::Work> work = group->allreduce({own}, {ReduceOp::AVG});
  if (rank == 0) {
    EXPECT_FALSE(work->isCompleted());
    EXPECT_THAT(error_of([&] { work->wait(milliseconds(1)); }), HasSubstr("timed out"));
    group->send({signal}, last, 0);
  }
  group->barrier()->wait();
  EXPECT_TRUE(work->isCompleted());
  EXPECT_TRUE(work->result().at(0).is_same(own));
  EXPECT_TRUE(is_near(own, all.mean(0)));

  // Rank 0 makes no call, so only its group's thread can send what the last rank is waiting for.
  const std::string flag = torch::str(testing::TempDir(), "/received_by_", size);
  if (rank == last) std::filesystem::remove(flag);
  group->barrier()->wait();
  const auto large = group->allreduce({torch::ones({1 << 20})});
  if (rank == last && large->wait()) std::ofstream(flag).put('\n');
  while (rank == 0 && !std::filesystem::exists(flag)) std::this_thread::sleep_for(milliseconds(5));
  large->wait();
}

TEST_F(CpuCollectives, AWriteIsSeenByAutograd) {
  const Tensor x = torch::ones({2}).requires_grad_(), saved = torch::ones({2});
  const Tensor loss = (x * saved).sum();
  group->allreduce({saved})->wait();
  EXPECT_THAT(error_of([&] { loss.backward(); }), HasSubstr("modified by an inplace operation"));
}

TEST_F(CpuCollectives, ASubgroupNumbersItsRanksAnew) {
  if (size == 1) GTEST_SKIP();
  const c10::intrusive_ptr<c10d::Backend> pair =
      c10d::ProcessGroupMPI::createProcessGroupMPI({last, 0});
  EXPECT_EQ(pair.defined(), rank == 0 || rank == last);
  if (!pair) return;
  EXPECT_EQ(pair->getRank(), rank == 0 ? 1 : 0);
  const Tensor own = torch::tensor(rank);
  pair->broadcast({own})->wait();
  EXPECT_EQ(own.item<int>(), last);
}

TEST_F(CpuCollectives, BadArgumentsAreRefusedAndTheGroupGoesOn) {
  const Tensor x = torch::ones({2}), whole = torch::ones({2}, torch::kLong);
  const std::pair<const char*, std::function<void()>> cases[] = {
      {"list of one tensor", [&] { group->allreduce({x, x}); }},
      {"undefined", [&] { group->allreduce({Tensor()}); }},
      {"only strided", [&] { group->allreduce({x.to_sparse()}); }},
      {"single memory location", [&] { group->allreduce({x.expand({2, 2})}); }},
      {"AVG does not take Long", [&] { group->allreduce({whole}, {ReduceOp::AVG}); }},
      {"BOR does not take Float", [&] { group->allreduce({x}, {ReduceOp::BOR}); }},
      {"must be positive", [&] { group->barrier({.timeout = milliseconds(0)}); }},
      {"there is no rank", [&] { group->broadcast({x}, {.rootRank = size}); }},
      {"there is no rank -1", [&] { group->send({x}, -1, 0); }},
      {"must not be negative", [&] { group->recv({x}, 0, -1); }},
      {"a tensor for each", [&] { group->allgather({Tensors(size + 1, x)}, {x}); }},
      {"but got Long", [&] { group->allgather({Tensors(size, whole)}, {x}); }},
      {"do not make one", [&] { group->all_gather_single(torch::ones({2 * size + 1}), x); }},
      {"listed twice", [] { c10d::ProcessGroupMPI::createProcessGroupMPI({0, 0}); }},
      {"no rank 99", [] { c10d::ProcessGroupMPI::createProcessGroupMPI({99}); }},
      {"only a finished recv", [&] { group->barrier()->sourceRank(); }},
  };
  for (const auto& [phrase, call] : cases) EXPECT_THAT(error_of(call), HasSubstr(phrase));
  group->allreduce({x})->wait();
  EXPECT_TRUE(is_near(x, torch::full({2}, 1.0 * size)));
}

TEST_F(Collectives, RanksThatDisagreeAreAllToldHow) {
  if (size == 1) GTEST_SKIP();
  const Tensor own = torch::ones({rank == last ? 3 : 2}, device);
  EXPECT_THAT(error_of([&] { group->allreduce({own})->wait(); }),
              AllOf(HasSubstr("rank 0 is at allreduce of Float[2]"),
                    HasSubstr(torch::str("rank ", last, " is at allreduce of Float[3]"))));
  EXPECT_TRUE(is_near(own, torch::ones_like(own)));
  EXPECT_THROW(group->barrier(), c10::DistBackendError);
}

TEST_F(Collectives, ARankThatHasLeftIsNotWaitedFor) {
  if (rank == last) return;
  EXPECT_THAT(error_of([&] { group->barrier()->wait(); }), HasSubstr("exit from the group"));
}

TEST_F(Collectives, CpuTensorsPassThroughAnyGroup) {
  const Tensor own = torch::tensor(rank);
  group->allreduce({own}, {ReduceOp::MAX})->wait();
  EXPECT_EQ(own.item<int>(), last);
  EXPECT_EQ(group->getBackendName(), device.is_cpu() ? "mpi" : "nccl");
}

}  // namespace
}  // namespace taper_test
