// Files that are damaged, of another kind, or made to do harm.
#include "taper/serialize/io/tensor_bytes.h"
#include "taper/serialize/io/zip.h"
#include "taper/tests/serialize/scratch.h"

namespace {

using namespace expectations;
using namespace scratch;
using namespace std::string_literals;
namespace detail = torch::serialize::detail;

IN_EACH_FORMAT(Damage);

std::string zip_of(const std::vector<std::pair<std::string, std::string>>& texts) {
  std::vector<detail::ZipRecord> records;
  for (const auto& [name, text] : texts) {
    records.push_back({name, text.size(), [&] { return detail::storage_of(text); }});
  }
  const std::vector<char> bytes =
      detail::write_to_memory([&](detail::Sink& sink) { write_zip(records, sink); });
  return {bytes.begin(), bytes.end()};
}

// The value of a pickle, beside the storage "0" with the bytes 1, 2, 3 and 4.
IValue unpickle(const std::string& pickle) {
  return value_of(zip_of({{"a/data.pkl", pickle + "."}, {"a/data/0", "\1\2\3\4"}}));
}

std::string text(const std::string& value) {
  return "U"s + static_cast<char>(value.size()) + value;
}

// A vector over that storage.
std::string window(char offset, char size, char stride, const std::string& type = "Byte",
                   const std::string& device = "cpu") {
  return "ctorch._utils\n_rebuild_tensor_v2\n((" + text("storage") + "ctorch\n" + type +
         "Storage\n" + text("0") + text(device) + "K\4tQK" + offset + "K" + size + "\x85K" +
         stride + "\x85\x89}tR";
}

IValue safetensors(const std::string& header, const std::string& data = "") {
  const uint64_t length = header.size();
  return value_of(std::string(reinterpret_cast<const char*>(&length), 8) + header + data);
}

std::string repeated(const std::string& piece, int count) {
  std::string all;
  while (count-- > 0) all += piece;
  return all;
}

TEST_P(Damage, EveryCutIsRefusedAndChangesNothing) {
  torch::save(torch::nn::Linear(3, 2), file);
  const std::string whole = bytes_of(file);
  torch::nn::Linear net(3, 2);
  const Doubles before = numbers_of(*net);
  for (size_t size = 9; size < whole.size(); ++size) {
    EXPECT_ERROR(torch::load(net, whole.data(), size), "cut short") << size;
  }
  EXPECT_EQ(numbers_of(*net), before);
}

TEST(Zip, NoChangedByteOfAnArchiveGivesOtherValues) {
  const std::vector<char> whole = torch::pickle_save(std::tuple(counting({5}), "name"));
  int bad_checksums = 0;
  for (size_t i = 0; i < whole.size(); ++i) {
    std::vector<char> changed = whole;
    changed[i] ^= 0x10;
    const std::string error = error_of([&] {
      const auto [tensor, name] = torch::pickle_load(changed).to<std::tuple<Tensor, std::string>>();
      EXPECT_TRUE(identical(tensor, counting({5})) && name == "name") << i;
    });
    bad_checksums += error.ends_with("has a bad checksum") ? 1 : 0;
  }
  EXPECT_GT(bad_checksums, 5 * sizeof(double));
}

TEST(WrongFile, IsToldByItsFirstBytes) {
  EXPECT_ERROR(value_of(""), "it is empty");
  EXPECT_ERROR(value_of("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
  EXPECT_ERROR(value_of("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20"), "PyTorch before 1.6");
  EXPECT_ERROR(value_of("\x80\x04}."), "bare Python pickle");
  EXPECT_ERROR(value_of("\x1f\x8b\x08"), "gzip");
  EXPECT_ERROR(value_of("\xef\xbb\xbf\n<!DOCTYPE html>"), "web page");
  EXPECT_ERROR(value_of("\x1b[2Jhello"), R"(it begins with '\033[2Jhello')");
  EXPECT_ERROR(value_of(zip_of({{"model.pt", "x"}})), "a zip archive of 'model.pt'");
  EXPECT_ERROR(value_in(folder()), "it is a folder");
  EXPECT_ERROR(value_in("absent.pt"), "load: absent.pt: open file failed: No such file");
}

TEST(WrongFile, NewerFormatAsksForANewerTaper) {
  EXPECT_ERROR(value_of(zip_of({{"a/data.pkl", "N."}, {"a/taper/version", "2"}})), "a newer Taper");
  EXPECT_ERROR(safetensors(R"({"__metadata__": {"taper_version": "2"}})"), "a newer Taper");
}

TEST(Pickle, RunsNothing) {
  EXPECT_ERROR(unpickle("cos\nsystem\n" + text("true") + "\x85R"),
               "made by 'os.system', and Taper runs nothing");
  EXPECT_ERROR(unpickle("c__main__\nNet\n)\x81}" + text("_modules") + "}sb"),
               "whole pickled model, a '__main__.Net'");
}

TEST(Pickle, TensorsStayWithinTheirStorage) {
  EXPECT_EQ(elements(unpickle(window(1, 2, 2)).toTensor()), (Doubles{2, 4}));
  EXPECT_THROW(unpickle(window(2, 2, 2)), c10::Error);
  EXPECT_THROW(unpickle(window(0, 2, 1, "Float")), c10::Error);
  EXPECT_EQ(unpickle(window(0, 4, 1, "Bool")).toTensor().view(torch::kByte).sum().item<int>(), 4);
}

TEST(Pickle, TensorsOfAnAbsentDeviceGoToTheCpu) {
  for (const char* device : {"cuda:3", "mps", "npu:0"}) {
    EXPECT_EQ(elements(unpickle(window(0, 2, 1, "Byte", device)).toTensor()), (Doubles{1, 2}));
  }
}

TEST(Pickle, SparseIndicesAreChecked) {
  const Tensor outside =
      torch::_sparse_coo_tensor_unsafe(longs({5}).view({1, 1}), doubles({1}), {2});
  EXPECT_THROW(torch::pickle_load(torch::pickle_save(outside)), c10::Error);

  const Tensor repeats = torch::sparse_coo_tensor(longs({1, 1}).view({1, 2}), doubles({1, 2}), {2});
  const std::vector<char> bytes = torch::pickle_save(repeats);
  const auto source = detail::Source::of_memory({bytes.data(), bytes.size()});
  detail::Budget budget(bytes.size());
  const detail::ZipReader zip(source, budget);
  std::vector<std::pair<std::string, std::string>> records;
  for (const std::string& name : zip.names()) {
    records.emplace_back(name, detail::text_of(zip.read(name)));
  }
  std::string& pickle = records[0].second;
  pickle[pickle.rfind('\x89')] = '\x88';  // Claims to be coalesced.
  EXPECT_ERROR(value_of(zip_of(records)), "coalesced");
}

TEST(Pickle, NestingAndGrowthHaveLimits) {
  EXPECT_TRUE(unpickle("N" + repeated("\x85", 200)).isTuple());
  EXPECT_ERROR(unpickle("N" + repeated("\x85", 100'000)), "deeper than the limit of 200");
  EXPECT_ERROR(unpickle("]q\1h\1a"), "contain themselves");
  // Each pair holds the one before it twice.
  EXPECT_ERROR(unpickle("N" + repeated("q\1h\1\x86", 60)), "unpacks to more than the limit");
  EXPECT_ERROR(unpickle("}G\x7f\xf8\0\0\0\0\0\0Ns"s), "is NaN");
}

TEST(Pickle, TensorThatIsAKeyIsNotPrinted) {
  const c10::impl::GenericDict dict;
  dict.insert(std::tuple(torch::zeros(1).expand(Longs(14, 6)), 1), 2);
  const torch::serialize::InputArchive archive(torch::pickle_load(torch::pickle_save(dict)));
  EXPECT_THAT(archive.keys(), testing::ElementsAre("(<Tensor>, 1)"));
}

TEST(Pickle, MalformedProgramsAreNamed) {
  EXPECT_ERROR(unpickle("X\xff\xff\xff\x7f"), "it ends too soon");
  EXPECT_ERROR(unpickle("N\x86"), "an operand is missing");
  EXPECT_ERROR(unpickle("h\7"), "unknown object");
  EXPECT_ERROR(unpickle("Nr\xff\xff\xff\x7f"), "out of range");
  EXPECT_ERROR(unpickle("ctorch._utils\n_rebuild_tensor_v2\n)R"), "_rebuild_tensor_v2");
}

TEST(Safetensors, HeaderMustAccountForEveryByte) {
  const auto header = [](const char* dtype, const char* shape, const char* offsets) {
    return torch::str(R"({"x": {"dtype": ")", dtype, R"(", "shape": )", shape,
                      R"(, "data_offsets": )", offsets, "}}");
  };
  const IValue good = safetensors(header("I8", "[2]", "[0, 2]"), "\1\xff");
  EXPECT_EQ(elements(good.toGenericDict().at("x").toTensor()), (Doubles{1, -1}));
  EXPECT_ERROR(safetensors(header("I8", "[2]", "[0, 2]"), "abc"), "1 bytes follow");
  EXPECT_ERROR(safetensors(header("I8", "[2]", "[1, 3]"), "abc"), "does not begin where");
  EXPECT_ERROR(safetensors(header("I16", "[2]", "[0, 2]"), "ab"), "do not fit its sizes");
  EXPECT_ERROR(safetensors(header("I8", "[-2]", "[0, 2]"), "ab"), "no valid shape");
  EXPECT_ERROR(safetensors(header("F4", "[2]", "[0, 1]"), "a"), "'F4', which Taper lacks");
  EXPECT_ERROR(safetensors(header("I8", "[1099511627776]", "[0, 1099511627776]")), "cut short");
  EXPECT_ERROR(safetensors(R"({"x": )"), "its header is damaged");
  EXPECT_ERROR(safetensors(R"({"x": )" + repeated("[", 100'000)), "deeper than the limit of 200");
  EXPECT_ERROR(value_of("\0\0\0\x10\0\0\0\0{}"s), "the limit is 100000000");
}

}  // namespace
