#include "taper/serialize/formats/file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <system_error>

#include "taper/aten/core/grad_mode.h"
#include "taper/serialize/formats/safetensors.h"
#include "taper/serialize/formats/torch_zip.h"
#include "taper/serialize/io/text.h"

namespace torch::serialize::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kLegacyAdvice =
    "it is in the format of PyTorch before 1.6; convert it in Python with "
    "torch.save(torch.load(old), new)";

// Files that people take for checkpoints, by some bytes at a known place.
struct Mistake {
  size_t offset;
  std::string_view bytes, advice;
};

constexpr Mistake kMistakes[] = {
    {0, "version https://git-lfs",
     "it is a Git LFS pointer, not the file that it points to; fetch that with `git lfs pull`"},
    {2, "\x8a\x0a\x6c\xfc\x9c\x46", kLegacyAdvice},
    {11, "\x8a\x0a\x6c\xfc\x9c\x46", kLegacyAdvice},
    {0, "\x80",
     "it is a bare Python pickle; in Python, load it with pickle.load and save it with torch.save"},
    {0, "\x1f\x8b", "it is compressed with gzip; unpack it first"},
    {257, "ustar", "it is a tar archive; unpack it first"},
    {0, "\x93NUMPY", "it is a NumPy array; in Python, save it with torch.save"},
    {0, "\x89HDF", "it is an HDF5 file, as Keras writes; get the model's PyTorch weights"},
    {0, "GGUF", "it is a GGUF file; get the model's safetensors"},
    {0, "<", "it is a web page, probably from a download that failed; download it again"},
    {0, "{", "it is JSON; if it is the index of a sharded model, load the files that it lists"},
};

[[noreturn]] void refuse(std::string_view head) {
  TORCH_CHECK(!head.empty(), "it is empty");
  TORCH_CHECK(!"PK\3\4"sv.starts_with(head), "it is cut short");
  std::string_view text = absl::StripPrefix(head, "\xef\xbb\xbf");
  text = absl::StripLeadingAsciiWhitespace(text);
  for (const auto& [offset, bytes, advice] : kMistakes) {
    TORCH_CHECK(
        !(offset == 0 ? text : head.substr(std::min(offset, head.size()))).starts_with(bytes),
        advice);
  }
  TORCH_CHECK(false, "it is neither a PyTorch archive nor safetensors; it begins with ",
              quote(head.substr(0, 16)));
}

Contents read_any(const Source& source, std::optional<Device> device) {
  const std::string head = source.read(0, std::min<uint64_t>(source.size(), 512));
  // The length of a header, which is below 4 GiB, and its first brace.
  if (head.size() > 8 && head.substr(4, 5) == "\0\0\0\0{"sv)
    return read_safetensors(source, device);
  if (head.starts_with("PK\3\4")) return read_torch_zip(source, device);
  refuse(head);
}

// Puts the call and the file before the cause of an error. Running out of memory keeps its type.
template <class Action>
auto naming(const char* call, const std::string& file, const Action& action) try {
  const InferenceMode normal_tensors(false);
  const NoGradGuard no_grad;
  return action();
} catch (const OutOfMemoryError&) {
  throw;
} catch (const Error& error) {
  throw Error(str(call, ": ", file, ": ", error.msg()));
} catch (const std::system_error& error) {
  throw Error(str(call, ": ", file, ": ", error.what()));
}

}  // namespace

Contents read_file(const std::string& name, function_ref<Source()> open,
                   std::optional<Device> device) {
  return naming("load", name, [&] { return read_any(open(), device); });
}

void write_file(const Contents& contents, const std::string& path) {
  const auto write =
      absl::EndsWithIgnoreCase(path, ".safetensors") ? write_safetensors : write_torch_zip;
  naming("save", path, [&] { replace_file(path, [&](Sink& sink) { write(contents, sink); }); });
}

std::vector<char> write_bytes(const Contents& contents) {
  return naming("save", "the stream", [&] {
    return write_to_memory([&](Sink& sink) { write_torch_zip(contents, sink); });
  });
}

}  // namespace torch::serialize::detail
