// A profiler's events as a table and as a trace.
#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "taper/monitor/profiler.h"
#include "taper/serialize/io/sink.h"

namespace torch::monitor {
namespace {

using Json = nlohmann::json;

struct Row {
  std::string name;
  size_t calls = 0, new_bytes = 0;
  double self_time = 0, total_time = 0;
  double busy_until = 0;
};

std::vector<Row> rows_of(const std::vector<Profiler::Event>& events, bool by_shapes) {
  std::map<std::string, size_t> places;
  std::vector<Row> rows;
  for (const Profiler::Event& event : events) {
    std::string name = by_shapes ? event.name + " " + event.shapes : event.name;
    std::ranges::replace_if(name, absl::ascii_iscntrl, ' ');
    const auto [place, is_new] = places.try_emplace(name, rows.size());
    if (is_new) rows.push_back({name});
    Row& row = rows[place->second];
    ++row.calls;
    row.self_time += event.self_time;
    // An event within another of its name is in that one's totals already.
    if (event.start < row.busy_until) continue;
    row.busy_until = event.start + event.total_time;
    row.total_time += event.total_time;
    row.new_bytes += event.new_bytes;
  }
  return rows;
}

double megabytes(size_t bytes) { return static_cast<double>(bytes) / 1e6; }

}  // namespace

std::string Profiler::table(size_t rows, bool by_shapes) const {
  std::vector<Row> all = rows_of(events(), by_shapes);
  std::ranges::stable_sort(all, std::greater(), &Row::self_time);
  double time = 0;
  for (const Row& row : all) time += row.self_time;
  size_t peak = 0;
  for (const Event& event : events()) peak = std::max(peak, event.live_bytes);
  all.resize(std::min(rows, all.size()));

  std::string text = absl::StrFormat("%10s %6s %10s %8s %10s  %s\n", "Self ms", "Self", "Total ms",
                                     "Calls", "Results MB", "Name");
  for (const Row& row : all) {
    absl::StrAppendFormat(&text, "%10.3f %5.1f%% %10.3f %8d %10.2f  %s\n", row.self_time / 1000,
                          100 * row.self_time / time, row.total_time / 1000, row.calls,
                          megabytes(row.new_bytes), row.name);
  }
  return text + absl::StrFormat("%.3f ms in %d events, with up to %.2f MB in CPU tensors\n",
                                time / 1000, events().size(), megabytes(peak));
}

void Profiler::export_chrome_trace(const std::string& path) const {
  constexpr std::array kCategories = {"op", "backward", "region"};
  const std::vector<Event>& all = events();
  const int process = getpid();
  const auto write_all = [&](serialize::detail::Sink& sink) {
    const char* separator = "";
    const auto write = [&](Json record) {
      record.update({{"pid", process}, {"tid", process}});
      sink.write(std::exchange(separator, ",\n"));
      sink.write(record.dump(-1, ' ', false, Json::error_handler_t::replace));
    };
    sink.write(R"({"traceEvents": [)");
    for (const Event& event : all) {
      write({{"ph", "X"},
             {"name", event.name},
             {"cat", kCategories.at(static_cast<size_t>(event.activity))},
             {"ts", event.start},
             {"dur", event.total_time},
             {"args", {{"shapes", event.shapes}, {"result bytes", event.new_bytes}}}});
      write({{"ph", "C"},
             {"name", "CPU tensors"},
             {"ts", event.start + event.total_time},
             {"args", {{"bytes", event.live_bytes}}}});
    }
    sink.write("]}\n");
  };
  try {
    serialize::detail::replace_file(path, write_all);
  } catch (const std::exception& error) {
    TORCH_CHECK(false, "export_chrome_trace: ", path, ": ", error.what());
  }
}

}  // namespace torch::monitor
