#include "taper/tests/libtorch/record.h"

#include <istream>
#include <ostream>

namespace samples {
namespace {

class Writer {
 public:
  explicit Writer(std::ostream& stream) : stream_(stream) {}

  void length(const auto& list) {
    const uint64_t size = list.size();
    stream_.write(reinterpret_cast<const char*>(&size), sizeof(size));
  }
  void array(const auto& list) {
    length(list);
    stream_.write(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(list[0]));
  }

 private:
  std::ostream& stream_;
};

class Reader {
 public:
  explicit Reader(std::istream& stream) : stream_(stream) {}

  void length(auto& list) {
    uint64_t size = 0;
    stream_.read(reinterpret_cast<char*>(&size), sizeof(size));
    list.resize(stream_ ? size : 0);
  }
  void array(auto& list) {
    length(list);
    stream_.read(reinterpret_cast<char*>(list.data()), list.size() * sizeof(list[0]));
  }

 private:
  std::istream& stream_;
};

// The file format, for both directions.
void transfer(auto archive, auto& record) {
  archive.array(record.name);
  archive.array(record.nodes);
  archive.array(record.casts);
  archive.array(record.error);
  for (auto* list : {&record.observation.outputs, &record.observation.gradients}) {
    archive.length(*list);
    for (auto& snapshot : *list) {
      archive.array(snapshot.dtype);
      archive.array(snapshot.sizes);
      archive.array(snapshot.values);
    }
  }
}

}  // namespace

Record attempt(const std::string& name, const std::function<void(Record&)>& fill) {
  Record record{.name = name, .observation = {}, .nodes = {}, .casts = {}, .error = {}};
  try {
    fill(record);
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    record.error = "threw: " + std::string(message.substr(0, message.find('\n')));
  }
  return record;
}

void write(std::ostream& stream, const Record& record) { transfer(Writer(stream), record); }

std::optional<Record> read(std::istream& stream) {
  Record record;
  transfer(Reader(stream), record);
  if (!stream) return std::nullopt;
  return record;
}

}  // namespace samples
