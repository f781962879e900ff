// Generates text with GPT-2, and trains it on a text file. A run that is stopped with Ctrl-C goes
// on when the same command is given again.

#include <absl/crc/crc32c.h>
#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <absl/flags/usage.h>
#include <absl/strings/str_format.h>
#include <torch/torch.h>

#include <csignal>
#include <filesystem>
#include <iostream>

#include "examples/gpt2/model.h"
#include "examples/gpt2/text_file.h"
#include "examples/gpt2/tokenizer.h"

ABSL_FLAG(std::string, model, "",
          "A folder with config.json, model.safetensors and tokenizer.json. Without it, a small "
          "model of bytes is trained from scratch");
ABSL_FLAG(std::string, text, "",
          "A UTF-8 file to train on. Without it, a given model only generates, and the small one "
          "learns Taper's README");
ABSL_FLAG(std::string, out, "runs/gpt2",
          "The folder for the checkpoint, the TensorBoard log and the trained model");
ABSL_FLAG(int, steps, 300, "Batches to train on");
ABSL_FLAG(int, batch, 8, "Passages in a batch");
ABSL_FLAG(int, context, 64, "Tokens in a passage");
ABSL_FLAG(double, lr, 0, "The peak learning rate, or 0 for 5e-5 with --model and 2e-3 without");
ABSL_FLAG(std::string, precision, "float32",
          "What training multiplies matrices in: float32, bfloat16 or float16. The weights stay "
          "float32");
ABSL_FLAG(bool, profile, false,
          "Print where the second step's time goes, and write its trace.json");
ABSL_FLAG(int, save_every, 100, "Steps between checkpoints");
ABSL_FLAG(std::string, prompt, "The ", "The text to continue");
ABSL_FLAG(int, tokens, 100, "The most tokens to generate");
ABSL_FLAG(int, top_k, 40, "Each token is drawn from this many of the likeliest");
ABSL_FLAG(std::string, device, "cpu", "Where to compute: cpu, cuda or cuda:N");
ABSL_FLAG(uint64_t, seed, 1, "Seed for the weights, the passages, dropout and generation");
ABSL_FLAG(int, threads, 0, "Threads to compute with, or 0 for one on each core");

namespace {

namespace fs = std::filesystem;
using torch::Tensor;

constexpr char kUsage[] = R"(Generates text with GPT-2, and trains it. To get the weights:

  pip install huggingface_hub
  hf download distilbert/distilgpt2 config.json model.safetensors tokenizer.json --local-dir distilgpt2

openai-community/gpt2 works too.)";

int positive(const absl::Flag<int>& flag) {
  const int value = absl::GetFlag(flag);
  TORCH_CHECK(value > 0, "--", flag.Name(), " is ", value, " but must be at least 1");
  return value;
}

torch::Dtype precision() {
  const std::string name = absl::GetFlag(FLAGS_precision);
  if (name == "float32") return torch::kFloat;
  if (name == "bfloat16") return torch::kBFloat16;
  TORCH_CHECK(name == "float16", "--precision is '", name,
              "' but must be float32, bfloat16 or float16");
  return torch::kHalf;
}

// 1. Generating. The model remembers what it has seen, so each step gives it one token.

void generate(gpt2::Model& model, const gpt2::Tokenizer& tokenizer, torch::Device device) {
  const torch::NoGradGuard no_grad;
  model.eval();
  const std::string prompt = absl::GetFlag(FLAGS_prompt);
  std::vector<int64_t> tokens = tokenizer.encode(prompt);
  TORCH_CHECK(!tokens.empty(), "--prompt is empty");
  std::cout << prompt;

  std::vector<gpt2::Memory> memory;
  for (int left = absl::GetFlag(FLAGS_tokens); left > 0; --left) {
    // Once the positions run out, it starts again from the latest tokens.
    if (std::ssize(tokens) > model.config.positions) {
      tokens.erase(tokens.begin(), tokens.end() - (model.config.positions + 1) / 2);
      memory.clear();
    }
    const Tensor unseen = torch::tensor(tokens).slice(0, memory.empty() ? 0 : -1);
    const Tensor scores = model.forward(unseen.unsqueeze(0).to(device), &memory).flatten();
    const auto [best, candidates] =
        scores.slice(0, 0, tokenizer.size())
            .topk(std::min<int64_t>(positive(FLAGS_top_k), tokenizer.size()));
    tokens.push_back(candidates.gather(0, best.softmax(0).multinomial(1)).item<int64_t>());
    if (tokens.back() == tokenizer.end_of_text()) break;
    std::cout << tokenizer.decode(tokens.back()) << std::flush;
  }
  std::cout << '\n';
}

// 2. Training. Ctrl-C only raises a flag, so that the step under way ends and can be saved.

volatile std::sig_atomic_t is_interrupted = 0;

double take_step(gpt2::Model& model, torch::optim::Optimizer& optimizer,
                 torch::amp::GradScaler& scaler, const Tensor& passages) {
  optimizer.zero_grad();
  Tensor loss;
  {
    const torch::autocast::Guard mixed(passages.device(), precision(),
                                       precision() != torch::kFloat);
    loss = model.loss(passages);
  }
  scaler.scale(loss).backward();
  scaler.unscale_(optimizer);
  torch::nn::utils::clip_grad_norm_(model.parameters(), 1.0);
  scaler.step(optimizer);
  scaler.update();
  return loss.item<double>();
}

void profile(c10::function_ref<void()> work, const fs::path& out, torch::Device device) {
  torch::monitor::Profiler profiler(torch::monitor::ProfilerOptions().synchronize(device));
  work();
  profiler.stop();
  std::cout << '\n' << profiler.table();
  profiler.export_chrome_trace(out / "trace.json");
}

bool train(gpt2::Model& model, const std::vector<int64_t>& text, double lr, const fs::path& out,
           torch::Device device) {
  const int steps = positive(FLAGS_steps), batch = positive(FLAGS_batch);
  const int context = positive(FLAGS_context), save_every = positive(FLAGS_save_every);
  TORCH_CHECK(context <= model.config.positions, "--context is ", context,
              " but the model has only ", model.config.positions, " positions");
  TORCH_CHECK(std::ssize(text) > context, "the text has ", text.size(),
              " tokens but needs more than --context, which is ", context);
  const Tensor passages = torch::tensor(text).unfold(0, context + 1, 1);

  torch::optim::AdamW optimizer(model.parameters(), lr);
  torch::optim::OneCycleLR schedule(optimizer, lr, steps);
  // Small gradients vanish in float16 unless the loss is scaled up.
  torch::amp::GradScaler scaler(
      device, torch::amp::GradScalerOptions().enabled(precision() == torch::kHalf));
  int step = 0;

  // A checkpoint is of use only to the run that made it.
  const std::string_view bytes(reinterpret_cast<const char*>(text.data()), text.size() * 8);
  const std::string task = absl::StrFormat(
      "--model '%s' --steps %d --batch %d --context %d --lr %g --seed %d --device %s on the text "
      "%v",
      absl::GetFlag(FLAGS_model), steps, batch, context, lr, absl::GetFlag(FLAGS_seed),
      torch::Device(device.type()).str(), absl::ComputeCrc32c(bytes));
  const std::string own_settings = "--precision " + absl::GetFlag(FLAGS_precision) + " " + task;
  std::string settings = own_settings;

  // With the generators, a resumed run draws the same passages and dropout as one that went on.
  torch::serialize::Checkpoint run;
  run.add("settings", settings).add("step", step).add("model", model);
  run.add("optimizer", optimizer).add("schedule", schedule);
  if (scaler.is_enabled()) run.add("scaler", scaler);
  run.add("generator", torch::globalContext().defaultGenerator(torch::kCPU));
  if (!device.is_cpu())
    run.add("device_generator", torch::globalContext().defaultGenerator(device));

  const fs::path file = out / "checkpoint.pt";
  if (exists(file)) {
    torch::serialize::InputArchive saved;
    saved.load_from(file);
    const auto earlier = saved.get<std::string>("settings");
    // A checkpoint that names no precision is of a run without a scaler.
    TORCH_CHECK(earlier == settings || (earlier == task && !scaler.is_enabled()), file,
                " is from a run with ", earlier, ", not with ", settings,
                "; remove its folder, or choose another --out");
    saved >> run;
    settings = own_settings;
    std::cout << "Resuming after step " << step << std::endl;
  }

  const torch::monitor::SummaryWriter log(out, /*purge_step=*/step + 1);
  std::signal(SIGINT, [](int) { is_interrupted = 1; });
  std::cout << "Training on " << text.size() << " tokens; Ctrl-C saves and stops" << std::endl;
  model.train();
  for (bool stops = false; step < steps && !stops;) {
    const int pause = std::min<int64_t>(steps, (int64_t{step} / save_every + 1) * save_every);
    double loss = 0;
    for (torch::monitor::ProgressBar bar("training", pause - step); step < pause && !stops;) {
      const Tensor chosen =
          passages.index({torch::randint(passages.size(0), {batch}, torch::kLong)});
      const auto work = [&] { loss = take_step(model, optimizer, scaler, chosen.to(device)); };
      absl::GetFlag(FLAGS_profile) && step == 1 ? profile(work, out, device) : work();
      schedule.step();
      log.add_scalar("loss", loss, ++step);
      bar.advance(1, absl::StrFormat("loss %.3f", loss));
      stops = is_interrupted != 0;
    }
    torch::save(run, file);
    std::cout << absl::StrFormat("step %d/%d: loss %.3f, saved", step, steps, loss) << std::endl;
  }
  std::signal(SIGINT, SIG_DFL);
  return step == steps;
}

// 3. The result is a folder that --model takes, and so does Hugging Face's from_pretrained.

void write_model(const gpt2::Model& model, const fs::path& pretrained, const fs::path& out) {
  torch::save(model, out / "model.safetensors");
  if (pretrained.empty()) return write_config(model.config, out / "config.json");
  for (const char* name : {"config.json", "tokenizer.json", "vocab.json", "merges.txt"}) {
    fs::remove(out / name);
    if (exists(pretrained / name)) fs::copy_file(pretrained / name, out / name);
  }
}

// 4. The command line.

int run_from_flags() {
  // `bazel run` starts a program in a folder of its own, and passes on the user's.
  const fs::path readme = fs::absolute("README.md");
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY")) fs::current_path(folder);
  const fs::path pretrained = absl::GetFlag(FLAGS_model), out = absl::GetFlag(FLAGS_out);
  fs::path text = absl::GetFlag(FLAGS_text);
  if (text.empty() && pretrained.empty()) text = readme;
  const torch::Device device(absl::GetFlag(FLAGS_device));
  positive(FLAGS_top_k);
  torch::manual_seed(absl::GetFlag(FLAGS_seed));
  if (const int threads = absl::GetFlag(FLAGS_threads)) torch::set_num_threads(threads);

  gpt2::Model model(pretrained.empty() ? gpt2::Config{.positions = positive(FLAGS_context)}
                                       : gpt2::read_config(pretrained / "config.json"));
  const bool has_bytes = model.config.vocabulary == gpt2::Config().vocabulary;
  const gpt2::Tokenizer tokenizer = has_bytes ? gpt2::Tokenizer() : gpt2::Tokenizer(pretrained);
  TORCH_CHECK(tokenizer.size() <= model.config.vocabulary, "the tokenizer has ", tokenizer.size(),
              " tokens but the model only ", model.config.vocabulary);
  pretrained.empty() ? model.initialize() : model.load_pretrained(pretrained);
  model.to(device);

  if (!text.empty()) {
    TORCH_CHECK(!exists(out / "model.safetensors") || exists(out / "checkpoint.pt"), out,
                " holds a model already; remove it, or choose another --out");
    TORCH_CHECK(pretrained.empty() || !exists(out) || !equivalent(pretrained, out),
                "--out must differ from --model");
    double lr = absl::GetFlag(FLAGS_lr);
    if (lr == 0) lr = pretrained.empty() ? 2e-3 : 5e-5;
    if (!train(model, tokenizer.encode(gpt2::read_text(text)), lr, out, device)) {
      std::cout << "Stopped. The same command resumes.\n";
      return 128 + SIGINT;
    }
    write_model(model, pretrained, out);
    std::cout << "The model is in " << out.string() << "\n\n";
  }
  generate(model, tokenizer, device);
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  absl::SetProgramUsageMessage(kUsage);
  const std::vector<char*> words = absl::ParseCommandLine(argc, argv);
  TORCH_CHECK(words.size() == 1, "unexpected argument '", words[1], "'; see --help");
  return run_from_flags();
} catch (const std::exception& error) {
  std::cerr << "gpt2: " << error.what() << '\n';
  return 1;
}
