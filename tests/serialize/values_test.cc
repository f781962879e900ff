// Tensors and plain data come back from a file as they went in.
#include <cmath>
#include <tuple>

#include "taper/tests/serialize/scratch.h"

namespace {

using namespace expectations;
using namespace scratch;
using torch::ScalarType;
using torch::serialize::InputArchive;
using torch::serialize::OutputArchive;

IN_EACH_FORMAT(Values);

Tensor through(const std::string& file, const Tensor& tensor) {
  torch::save(tensor, file);
  Tensor loaded;
  torch::load(loaded, file);
  return loaded;
}

TEST_P(Values, EveryDtypeKeepsItsBits) {
  using enum ScalarType;
  torch::manual_seed(0);
  const Tensor bytes = torch::randint(256, {3, 32}, Byte);
  for (const ScalarType dtype :
       {Byte, Char, Short, Int, Long, UInt16, UInt32, UInt64, Half, BFloat16, Float, Double,
        ComplexHalf, ComplexFloat, ComplexDouble, Float8_e5m2, Float8_e4m3fn, Bits16}) {
    EXPECT_TRUE(identical(through(file, bytes.view(dtype)), bytes.view(dtype)));
  }
  EXPECT_TRUE(identical(through(file, bytes > 99), bytes > 99));
}

TEST_P(Values, ViewsKeepTheirValues) {
  const Tensor base = counting({2, 3, 4, 5});
  const Tensor complex = torch::complex(base, base + 1);
  for (const Tensor& view :
       {base[1][2][3][4], base.slice(1, 1, 1), base.transpose(0, 3), base.slice(3, 1, 5, 2),
        base[1].expand({7, 3, 4, 5}), base.flatten().unfold(0, 4, 2), complex.conj(),
        torch::imag(complex.conj()), base.contiguous(torch::MemoryFormat::ChannelsLast)}) {
    EXPECT_TRUE(identical(through(file, view), view));
  }
}

TEST_P(Values, RequiresGradIsKeptAndHistoryIsNot) {
  const Tensor loaded = through(file, leaf({1, 2}) * 3);
  EXPECT_TRUE(loaded.requires_grad() && loaded.is_leaf());
  EXPECT_EQ(elements(loaded), (Doubles{3, 6}));
  EXPECT_FALSE(through(file, doubles({1})).requires_grad());
}

TEST_P(Values, SparseTensorsKeepTheirEntries) {
  const Tensor indices = longs({2, 0, 2}).view({1, 3});
  const Tensor coo = torch::sparse_coo_tensor(indices, counting({3, 2}), {4, 2});
  const Tensor loaded = through(file, coo);
  EXPECT_FALSE(loaded.is_coalesced());
  EXPECT_TRUE(identical(loaded._indices(), indices));
  EXPECT_EQ(elements(loaded.to_dense()), (Doubles{2, 3, 0, 0, 4, 6, 0, 0}));
  EXPECT_TRUE(through(file, coo.coalesce()).is_coalesced());
  EXPECT_TRUE(through(file, coo.clone().requires_grad_()).requires_grad());
  EXPECT_EQ(through(file, torch::zeros({3, 3}).to_sparse())._nnz(), 0);

  const Tensor csr = through(file, coo.to_dense().to_sparse_csr());
  EXPECT_EQ(elements(csr.crow_indices()), (Doubles{0, 2, 2, 4, 4}));
  EXPECT_EQ(elements(csr.values()), (Doubles{2, 3, 4, 6}));
}

TEST_P(Values, QuantizedTensorsKeepTheirScales) {
  const Tensor x = counting({2, 2}).to(torch::kFloat);
  const Tensor whole = through(file, torch::quantize_per_tensor(x, 0.5, 3, torch::kQUInt8));
  EXPECT_EQ(elements(whole.int_repr()), (Doubles{3, 5, 7, 9}));
  EXPECT_EQ(elements(whole.dequantize()), elements(x));
  const Tensor by_row = through(
      file, torch::quantize_per_channel(x, doubles({1, 0.25}), longs({0, -1}), 0, torch::kQInt8));
  EXPECT_EQ(elements(by_row.int_repr()), (Doubles{0, 1, 7, 11}));
  EXPECT_EQ(elements(by_row.dequantize()), elements(x));
}

TEST_P(Values, PlainDataKeepsItsTypes) {
  const c10::impl::GenericDict dict;
  dict.insert("numbers", std::tuple(true, -1, 255, 256, INT64_MIN, 0.1, -INFINITY));
  dict.insert("texts", std::vector<std::string>{"", "naïve \"\n", {"\xff\0\x80", 3}});
  dict.insert(7, std::nullopt);
  dict.insert(std::tuple(1, 2), c10::complex<double>(1, -2));
  dict.insert("device", torch::Device("cuda:1"));
  dict.insert("", c10::impl::GenericDict());
  torch::save(dict, file);
  EXPECT_EQ(value_in(file), IValue(dict));
}

TEST_P(Values, ListOfTensorsIsAppended) {
  torch::save(std::vector<Tensor>(12, counting({2})), file);
  std::vector<Tensor> list = {doubles({9})};
  torch::load(list, file);
  ASSERT_EQ(list.size(), 13);
  EXPECT_EQ(elements(list[0]), Doubles{9});
  EXPECT_EQ(elements(list[12]), (Doubles{0, 1}));
}

TEST_P(Values, ArchivesNestAndKeepTheirOrder) {
  OutputArchive inner, outer;
  inner.write("x", doubles({1}));
  outer.write("z", 5);
  outer.write("inner", inner);
  outer.write("a", doubles({2}), /*is_buffer=*/true);
  outer.save_to(file);

  InputArchive archive, nested;
  archive.load_from(file);
  EXPECT_THAT(archive.keys(), testing::ElementsAre("z", "inner", "a"));
  archive.read("inner", nested);
  EXPECT_EQ(elements(nested.get<Tensor>("x")), Doubles{1});
  EXPECT_EQ(archive.get<int>("z"), 5);
  Tensor tensor;
  EXPECT_FALSE(archive.try_read("y", tensor));
  EXPECT_ERROR(nested.read("y", tensor), "No such serialized tensor 'inner.y'; beside it are 'x'");
  EXPECT_ERROR(archive.read("z", tensor), "it is a Int");
}

TEST_P(Values, FormatIsKnownByTheBytesAndNotTheName) {
  torch::save(doubles({4}), file);
  for (const char* name : {"renamed.safetensors", "renamed.bin", "renamed"}) {
    fs::copy_file(file, folder() / name);
    EXPECT_EQ(elements(value_in(folder() / name).toTensor()), Doubles{4});
  }
}

TEST_P(Values, MappedTensorsOutliveTheirFileAndDoNotWriteToIt) {
  torch::save(std::tuple(counting({2}), torch::ones(3, torch::kHalf)), file);
  const std::string before = bytes_of(file);
  InputArchive archive;
  archive.map_from(file);
  const auto [first, second] = std::exchange(archive, {}).value().to<std::tuple<Tensor, Tensor>>();
  EXPECT_EQ(first.storage().resizable(), file.ends_with(".pt"));
  first.add_(1);
  EXPECT_EQ(bytes_of(file), before);
  torch::save(doubles({9}), file);
  EXPECT_EQ(elements(first), (Doubles{1, 2}));
  EXPECT_EQ(elements(second), (Doubles{1, 1, 1}));
}

TEST(Safetensors, MisalignedTensorsAreCopiedFromAMappedFile) {
  const std::string header = R"({"x":{"dtype":"I16","shape":[1],"data_offsets":[0,2]}} )";
  ASSERT_EQ(header.size() % 2, 1);
  write(folder() / "odd", static_cast<char>(header.size()) + std::string(7, 0) + header + "\1\1");
  InputArchive archive;
  archive.map_from(folder() / "odd");
  EXPECT_EQ(archive.get<int>("x"), 257);
}

TEST_P(Values, EqualValuesGiveEqualFiles) {
  torch::save(counting({3}), file);
  const std::string first = bytes_of(file);
  torch::save(counting({3}), file);
  EXPECT_EQ(bytes_of(file), first);
}

TEST_P(Values, WhatNoFileHoldsIsRefused) {
  const c10::impl::GenericList loop;
  loop.push_back(loop);
  EXPECT_ERROR(torch::save(loop, file), "contain themselves");
  loop.clear();
  EXPECT_ERROR(torch::save(torch::ones(2).to_mkldnn(), file), "save its to_dense()");
  EXPECT_TRUE(fs::is_empty(folder()));
}

TEST(Zip, ViewsOfOneStorageShareItAgain) {
  const Tensor base = counting({2, 3});
  const auto views =
      torch::pickle_load(torch::pickle_save(std::vector{base, base[1], base.t()})).toTensorVector();
  EXPECT_EQ(views[2].strides(), (Longs{1, 3}));
  views[1].fill_(9);
  EXPECT_EQ(elements(views[0]), (Doubles{0, 1, 2, 9, 9, 9}));
}

TEST(Zip, StreamsFunctionsAndBytesHoldTheSameFile) {
  const Tensor x = counting({5});
  std::stringstream stream;
  torch::save(x, stream);
  std::string bytes;
  torch::save(x, [&](const void* data, size_t count) {
    bytes.append(static_cast<const char*>(data), count);
    return count;
  });
  EXPECT_EQ(bytes, stream.str());

  Tensor a, b, c;
  torch::load(a, stream);
  torch::load(b, bytes.data(), bytes.size());
  const auto read_three = [&](uint64_t offset, void* into, size_t count) {
    return bytes.copy(static_cast<char*>(into), std::min<size_t>(count, 3), offset);
  };
  torch::load(c, read_three, [&] { return bytes.size(); });
  for (const Tensor& loaded : {a, b, c}) EXPECT_TRUE(identical(loaded, x));

  std::ofstream unopened(folder() / "absent/x.pt");
  EXPECT_ERROR(torch::save(x, unopened), "the stream has failed");
  EXPECT_ERROR(torch::save(x, [](const void*, size_t) { return 1; }), "the function wrote 1 of");
}

TEST(Zip, LoadingIntoATensorKeepsItsIdentity) {
  std::stringstream stream;
  torch::save(doubles({1, 2}), stream);
  Tensor target = leaf({0, 0});
  const Tensor alias = target, loss = (target * target).sum();
  torch::load(target, stream);
  EXPECT_EQ(elements(alias), (Doubles{1, 2}));
  EXPECT_TRUE(alias.requires_grad());
  EXPECT_ERROR(loss.backward(), "modified by an inplace operation");
}

// These files were written by the first Taper that had version 1. They are never written again.
TEST(Versions, FilesOfVersionOneStillOpen) {
  for (const char* name : {"version_1.pt", "version_1.safetensors"}) {
    InputArchive archive;
    archive.load_from(fs::path("tests/serialize/files") / name);
    EXPECT_EQ(elements(archive.get<Tensor>("view")), (Doubles{0, 3, 1, 4, 2, 5}));
    EXPECT_EQ(elements(archive.get<Tensor>("sparse").to_dense()), (Doubles{1, 0, 0, 1}));
    EXPECT_EQ(elements(archive.get<Tensor>("quantized").dequantize()), (Doubles{0.5, 2}));
    EXPECT_EQ(archive.get<Tensor>("complex").item<c10::complex<double>>(), c10::complex(1.0, 2.0));
    EXPECT_EQ(archive.get<std::string>("note"), "première");

    torch::nn::BatchNorm1d model(2);
    torch::optim::Adam optimizer(model->parameters());
    torch::optim::ExponentialLR schedule(optimizer, 0.5);
    torch::data::samplers::SequentialSampler sampler(1);
    torch::serialize::Checkpoint run;
    run.add("model", model).add("optimizer", optimizer).add("schedule", schedule);
    run.add("sampler", sampler).add("generator", at::detail::getDefaultCPUGenerator());
    archive >> run;

    // One step of Adam at the rate 0.25, with gradients of one, after `manual_seed(0)`.
    EXPECT_THAT(numbers_of(*model),
                testing::Pointwise(testing::DoubleNear(1e-6),
                                   {0.75, 0.75, -0.25, -0.25, 0., 0., 1., 1., 0.}));
    const auto& state = static_cast<torch::optim::AdamParamState&>(
        *optimizer.state().at(model->bias.unsafeGetTensorImpl()));
    EXPECT_EQ(state.step(), 1);
    EXPECT_NEAR(state.exp_avg()[0].item<double>(), 0.1, 1e-6);
    schedule.step();
    EXPECT_EQ(schedule.get_last_lr(), Doubles{0.0625});
    EXPECT_EQ(sampler.next(9), (std::vector<size_t>{3, 4}));
    EXPECT_NEAR(torch::rand({}).item<double>(), 0.4962566, 1e-7);
  }
}

}  // namespace
