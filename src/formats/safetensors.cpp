#include "formats/safetensors.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "data/file_layout.h"

namespace spinet {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are used as they lie in memory");

constexpr auto kTensorTypes = std::to_array<std::string_view>({"F32", "F64", "I32", "U8"});  // as in Tensor::values
constexpr std::size_t kLengthBytes = 8;
constexpr std::string_view kChecksumKey = R"(\"checksum\":\")";
constexpr std::string_view kBlankChecksum = "00000000";
constexpr int kDeepestJson = 32;

std::string_view bytes_of(const Tensor& tensor) {
  return std::visit(
      [](const auto& values) {
        return std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0]));
      },
      tensor.values);
}

/// The checksum that belongs at `digits` of a file that goes on with `rest`.
std::string file_checksum(std::string_view file, std::size_t digits, std::vector<std::string_view> rest = {}) {
  rest.insert(rest.begin(), {file.substr(0, digits), kBlankChecksum, file.substr(digits + kBlankChecksum.size())});
  std::uint32_t crc = 0;
  for (const std::string_view part : rest) {
    if (!part.empty()) crc = crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(part.data()), part.size());
  }
  return fmt::format("{:08x}", crc);
}

// The library parses and frees without recursion, but copies and prints with it. Its parser with a callback could
// limit the depth too, but takes quadratic time on a list of objects.
void check_depth(const Json& json, int depth = 0) {
  if (depth > kDeepestJson) refuse("its header is nested too deeply");
  if (!json.is_structured()) return;
  for (const Json& item : json) check_depth(item, depth + 1);
}

Json parse_shallow(std::string_view text) {
  Json json = Json::parse(text);
  check_depth(json);
  return json;
}

std::string text_of(const Json& description) try { return description.dump(); } catch (const Json::type_error&) {
  refuse("the model cannot be saved: one of its names, labels or categories is not UTF-8 text");
}

template <class T>
TensorView view_tensor(const std::string& name, const Json& shape, std::string_view bytes) {
  TensorView tensor;
  double size = sizeof(T);
  for (const Json& extent : shape) size *= static_cast<double>(tensor.shape.emplace_back(count_from(extent)));
  if (size != static_cast<double>(bytes.size())) refuse("the tensor '{}' does not have the size of its shape", name);
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % sizeof(T) != 0) refuse("the tensor '{}' is not aligned", name);
  tensor.values = std::span(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T));
  return tensor;
}

TensorView read_tensor(const std::string& name, const Json& entry, std::string_view bytes) {
  constexpr std::array kViewers{view_tensor<float>, view_tensor<double>, view_tensor<std::int32_t>,
                                view_tensor<std::uint8_t>};
  const auto* type = std::find(kTensorTypes.begin(), kTensorTypes.end(), entry.at("dtype").get<std::string>());
  if (type == kTensorTypes.end()) refuse("the tensor '{}' has a type that spinet does not use", name);
  return kViewers[type - kTensorTypes.begin()](name, entry.at("shape"), bytes);
}

std::array<std::size_t, 2> offsets_of(const Json& entry) {
  const Json& offsets = entry.at("data_offsets");
  return {count_from(offsets.at(0)), count_from(offsets.at(1))};
}

/// Refuses tensors that overlap, and data of another length than they need.
void check_extents(const Json& header, std::size_t data_size) {
  std::vector<std::array<std::size_t, 2>> extents;
  for (const Json& entry : header) extents.push_back(offsets_of(entry));
  std::sort(extents.begin(), extents.end());
  std::size_t end = 0;
  for (const auto& [first, last] : extents) {
    if (first != end || last < first) refuse("it was altered: its tensors overlap or leave gaps");
    end = last;
  }
  if (data_size < end) refuse("it is truncated: {} bytes of weights are missing", end - data_size);
  if (data_size > end) refuse("it was altered: {} bytes follow the weights", data_size - end);
}

}  // namespace

void write_safetensors(Json description, const Tensors& tensors, ByteSink write) {
  description["checksum"] = kBlankChecksum;
  Json header{{"__metadata__", {{"spinet", text_of(description)}}}};
  std::vector<std::string_view> parts;
  std::size_t size = 0;
  for (const std::size_t type : {1, 0, 2, 3}) {  // widest first, so that every tensor is aligned
    for (const auto& [name, tensor] : tensors) {
      if (tensor.values.index() != type) continue;
      const std::size_t first = size;
      size += parts.emplace_back(bytes_of(tensor)).size();
      header[name] = {{"dtype", kTensorTypes[type]}, {"shape", tensor.shape}, {"data_offsets", {first, size}}};
    }
  }
  std::string text = header.dump();
  text.append((kLengthBytes - text.size() % kLengthBytes) % kLengthBytes, ' ');
  const auto length = std::bit_cast<std::array<char, kLengthBytes>>(static_cast<std::uint64_t>(text.size()));
  std::string file = std::string(length.data(), length.size()) + text;
  const std::size_t digits = file.find(kChecksumKey) + kChecksumKey.size();
  file.replace(digits, kBlankChecksum.size(), file_checksum(file, digits, parts));
  write(file);
  for (const std::string_view part : parts) write(part);
}

bool may_be_safetensors(std::string_view head) { return head.size() <= kLengthBytes || head[kLengthBytes] == '{'; }

TensorViews read_safetensors(std::string_view bytes, Json& description) {
  if (bytes.size() <= kLengthBytes) refuse("it is truncated: it has only {} bytes", bytes.size());
  if (!may_be_safetensors(bytes)) refuse("it is not a spinet model file. The model comes before the data");
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length > bytes.size() - kLengthBytes) {
    refuse("it is truncated: its header needs {} bytes, and the file has {}", length, bytes.size());
  }
  const std::string_view text = bytes.substr(kLengthBytes, length);
  const std::string_view data = bytes.substr(kLengthBytes + length);
  const std::size_t key = text.find(kChecksumKey);
  const std::size_t digits = kLengthBytes + key + kChecksumKey.size();
  if (key == std::string_view::npos || digits + kBlankChecksum.size() > bytes.size()) {
    refuse("it was altered, or is not a spinet model file: it has no checksum");
  }
  try {
    Json header = parse_shallow(text);
    const std::string metadata = std::move(header.at("__metadata__").at("spinet").get_ref<std::string&>());
    header.erase("__metadata__");
    check_extents(header, data.size());
    if (bytes.substr(digits, kBlankChecksum.size()) != file_checksum(bytes, digits)) {
      refuse("it was altered or damaged: its checksum does not match");
    }
    description = parse_shallow(metadata);
    TensorViews tensors;
    for (const auto& [name, entry] : header.items()) {
      const auto [first, last] = offsets_of(entry);
      tensors[name] = read_tensor(name, entry, data.substr(first, last - first));
    }
    return tensors;
  } catch (const Json::exception&) {
    refuse("it was altered or damaged: its header cannot be read");
  }
}

}  // namespace spinet
