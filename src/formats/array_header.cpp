#include <array>
#include <charconv>

#include "core/errors.h"
#include "core/text.h"
#include "formats/array.h"

namespace spinet {
namespace {

std::string read_header_bytes(InputStream& input, size_t count) {
  std::string bytes(count, 0);
  if (input.read(bytes) != count) refuse("{} ends within its header; copy or download it again", input.name());
  return bytes;
}

size_t unsigned_from(std::string_view bytes, bool big_endian) {
  size_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i)
    value = value << 8 | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  return value;
}

// What follows a key in the Python dictionary that a .npy header is.
std::string_view npy_value(std::string_view dictionary, std::string_view key, const InputStream& input) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == dictionary.npos)
    refuse("{}: the .npy header lacks '{}'; save it again with numpy.save", input.name(), key);
  return trim(dictionary.substr(colon + 1));
}

void parse_npy_type(std::string_view type, ArrayHeader& header, const InputStream& input) {
  size_t size = 0;
  if (type.size() > 3 && (type[0] == '\'' || type[0] == '"')) std::from_chars(&type[3], type.end(), size);
  header.kind = size > 0 ? type[2] : '?';
  const bool is_integer = header.kind == 'i' || header.kind == 'u' || header.kind == 'b';
  const bool is_number =
      (is_integer && size == 1) || ((is_integer || header.kind == 'f') && (size == 2 || size == 4 || size == 8));
  if (!is_number && ((header.kind != 'U' && header.kind != 'S') || size > (1 << 16))) {
    refuse(
        "{}: arrays of objects, records, dates and complex or long numbers are not read; save it with .astype(float) "
        "or as CSV",
        input.name());
  }
  header.bytes = header.kind == 'U' ? 4 * size : size;
  header.big_endian = type[1] == '>';
}

}  // namespace

bool looks_like_idx(std::string_view head) {
  return head.size() >= 4 && head[0] == 0 && head[1] == 0 && head[2] >= 8 && head[2] <= 14 && head[2] != 10 &&
         head[3] > 0;
}

ArrayHeader read_idx_header(InputStream& input) {
  constexpr std::string_view kKinds = "ui?iiff";  // of the type codes 8 to 14
  constexpr std::array<size_t, 7> kBytes = {1, 1, 0, 2, 4, 4, 8};
  const std::string magic = read_header_bytes(input, 4);
  if (!looks_like_idx(magic)) refuse("{} is no IDX file", input.name());
  ArrayHeader header{
      .format = FileFormat::idx, .kind = kKinds[magic[2] - 8], .bytes = kBytes[magic[2] - 8], .big_endian = true};
  for (int d = 0; d < magic[3]; ++d) header.shape.push_back(unsigned_from(read_header_bytes(input, 4), true));
  return header;
}

ArrayHeader read_npy_header(InputStream& input) {
  const std::string magic = read_header_bytes(input, 8);
  if (!magic.starts_with("\x93NUMPY")) refuse("{} is no .npy file", input.name());
  const size_t size = unsigned_from(read_header_bytes(input, magic[6] == 1 ? 2 : 4), false);
  if (size > (1 << 20)) refuse("{}: its .npy header of {} bytes is damaged", input.name(), size);
  const std::string dictionary = read_header_bytes(input, size);
  ArrayHeader header{.column_major = npy_value(dictionary, "fortran_order", input).starts_with("True")};
  parse_npy_type(npy_value(dictionary, "descr", input), header, input);
  std::string_view shape = npy_value(dictionary, "shape", input);
  while (shape.starts_with('(') || shape.starts_with(',')) {
    shape = trim(shape.substr(1));
    size_t extent = 0;
    const auto [end, error] = std::from_chars(shape.begin(), shape.end(), extent);
    if (error != std::errc()) break;
    header.shape.push_back(extent);
    shape = trim({end, shape.end()});
  }
  if (header.shape.empty() || !shape.starts_with(')'))
    refuse("{}: the .npy header gives no shape with rows", input.name());
  return header;
}

}  // namespace spinet
