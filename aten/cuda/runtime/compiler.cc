#include "taper/aten/cuda/runtime/compiler.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <filesystem>

#include "taper/aten/core/error.h"
#include "taper/aten/cuda/runtime/binary_cache.h"
#include "taper/aten/cuda/runtime/library.h"
#include "taper/aten/cuda/runtime/sources.h"

#define TAPER_NVRTC_FUNCTIONS(X) \
  X(nvrtcAddNameExpression)      \
  X(nvrtcCompileProgram)         \
  X(nvrtcCreateProgram)          \
  X(nvrtcDestroyProgram)         \
  X(nvrtcGetCUBIN)               \
  X(nvrtcGetCUBINSize)           \
  X(nvrtcGetErrorString)         \
  X(nvrtcGetLoweredName)         \
  X(nvrtcGetProgramLog)          \
  X(nvrtcGetProgramLogSize)      \
  X(nvrtcVersion)

namespace at::cuda {
namespace {

struct Nvrtc {
  explicit Nvrtc(const Library& library) {
    TAPER_NVRTC_FUNCTIONS(TAPER_BIND_FUNCTION)
    int major = 0, minor = 0;
    check(nvrtcVersion(&major, &minor));
    version = absl::StrCat(major, ".", minor);
    // NVRTC opens this by its bare name, which fails if its folder is not on the loader's path.
    const auto folder = std::filesystem::path(library.path()).parent_path();
    dlopen((folder / ("libnvrtc-builtins.so." + version)).c_str(), RTLD_LAZY | RTLD_LOCAL);
  }

  void check(nvrtcResult result) const {
    TORCH_CHECK(result == NVRTC_SUCCESS, "NVRTC failed: ", nvrtcGetErrorString(result));
  }

  TAPER_NVRTC_FUNCTIONS(TAPER_DECLARE_FUNCTION)
  std::string version;
};

const Nvrtc& nvrtc() {
  static const auto* const functions = new Nvrtc(Library("NVRTC", "libnvrtc.so.13"));
  return *functions;
}

// Adds the files that `text` includes, directly or not. Only those decide what it compiles to.
void add_includes(std::string_view text, std::vector<SourceFile>& files) {
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::ConsumePrefix(&line, "#include \"")) continue;
    const std::string_view path = line.substr(0, line.find('"'));
    if (std::ranges::count(files, path, &SourceFile::first) > 0) continue;
    const auto file = std::ranges::find(embedded_sources(), path, &SourceFile::first);
    TORCH_INTERNAL_ASSERT(file != embedded_sources().end(), path, " is not embedded");
    files.push_back(*file);
    add_includes(file->second, files);
  }
}

// All that goes into one run of NVRTC.
struct Job {
  Job(const KernelTemplate& kernel, std::span<const std::string> instantiations)
      : name(kernel.file),
        main(absl::StrCat("#include \"taper/aten/cuda/", kernel.file, "\"\n",
                          "namespace at::cuda {\n",
                          "template <class Args> Args argument_of(void (*)(Args));\n")) {
    for (const std::string& instantiation : instantiations) {
      absl::StrAppend(&main, "static_assert(sizeof(argument_of(&", instantiation,
                      ")) == ", kernel.argument_bytes, ", \"the host passes another type\");\n");
      expressions.push_back("&at::cuda::" + instantiation);
    }
    // Name expressions are read outside the namespace, and name its types.
    main += "}\nusing namespace at::cuda;\n";
    add_includes(main, headers);
  }

  std::string key() const {
    std::string all = absl::StrCat(nvrtc().version, "\n", absl::StrJoin(options, " "), "\n", main);
    for (const auto& [path, text] : headers) absl::StrAppend(&all, path, text);
    return all;
  }

  const char* name;
  std::string main;
  std::vector<SourceFile> headers;
  std::vector<std::string> expressions;
  // As on the CPU, only an explicit FMA fuses.
  std::vector<std::string> options = {"--std=c++20", "--device-as-default-execution-space",
                                      "--fmad=false"};
};

Binary run(const Job& job) {
  const Nvrtc& api = nvrtc();
  std::vector<const char*> paths, texts, options;
  for (const auto& [path, text] : job.headers) {
    paths.push_back(path.data());
    texts.push_back(text.data());
  }
  for (const std::string& option : job.options) options.push_back(option.c_str());

  nvrtcProgram program = nullptr;
  api.check(api.nvrtcCreateProgram(&program, job.main.c_str(), "kernel.cu",
                                   static_cast<int>(paths.size()), texts.data(), paths.data()));
  const absl::Cleanup destroy = [&] { api.nvrtcDestroyProgram(&program); };
  const auto fetch = [&](auto get_size, auto get) {
    size_t size = 0;
    api.check(get_size(program, &size));
    std::string bytes(size, '\0');
    api.check(get(program, bytes.data()));
    return bytes;
  };

  for (const std::string& expression : job.expressions) {
    api.check(api.nvrtcAddNameExpression(program, expression.c_str()));
  }
  const nvrtcResult result =
      api.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  TORCH_CHECK(result == NVRTC_SUCCESS, "NVRTC ", api.version, " could not compile ", job.name,
              " with ", absl::StrJoin(job.options, " "), ": ", api.nvrtcGetErrorString(result),
              "\n", fetch(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog).c_str());

  Binary binary{fetch(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN), {}};
  for (const std::string& expression : job.expressions) {
    const char* symbol = nullptr;
    api.check(api.nvrtcGetLoweredName(program, expression.c_str(), &symbol));
    binary.symbols.emplace_back(symbol);
  }
  return binary;
}

}  // namespace

void load_compiler() { nvrtc(); }

Binary compile(const KernelTemplate& kernel, std::span<const std::string> instantiations,
               int architecture, std::span<const std::string> more_options) {
  Job job(kernel, instantiations);
  job.options.push_back(absl::StrCat("--gpu-architecture=sm_", architecture));
  job.options.insert(job.options.end(), more_options.begin(), more_options.end());

  const CacheEntry entry(job.key());
  if (std::optional<Binary> cached = entry.read()) return std::move(*cached);
  Binary binary = run(job);
  entry.write(binary);
  return binary;
}

}  // namespace at::cuda
