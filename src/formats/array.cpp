#include "formats/array.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/errors.h"
#include "core/matrix.h"
#include "formats/bit_rows.h"
#include "formats/roles.h"

namespace spinet {
namespace {

constexpr size_t kNarrowestBlock = 256;  // columns; a narrower matrix is a table of measurements

template <class T>
void widen(const char* bytes, std::span<double> out) {
  for (size_t i = 0; i < out.size(); ++i) {
    T value;
    std::memcpy(&value, bytes + i * sizeof(T), sizeof(T));
    out[i] = static_cast<double>(value);
  }
}

double from_half(unsigned bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const unsigned fraction = bits & 1023;
  const double special = fraction == 0 ? INFINITY : NAN;
  const double size =
      exponent == 31 ? special : std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -size : size;
}

void decode_numbers(const ArrayHeader& header, const char* bytes, std::span<double> out) {
  if (header.kind == 'f' && header.bytes > 2) return (header.bytes == 4 ? widen<float> : widen<double>)(bytes, out);
  const bool is_signed = header.kind == 'i';
  if (header.bytes == 1) (is_signed ? widen<int8_t> : widen<uint8_t>)(bytes, out);
  if (header.bytes == 2) (is_signed ? widen<int16_t> : widen<uint16_t>)(bytes, out);
  if (header.bytes == 4) (is_signed ? widen<int32_t> : widen<uint32_t>)(bytes, out);
  if (header.bytes == 8) (is_signed ? widen<int64_t> : widen<uint64_t>)(bytes, out);
  if (header.kind == 'f')
    std::ranges::transform(out, out.begin(), [](double bits) { return from_half(static_cast<unsigned>(bits)); });
}

std::string decode_string(const ArrayHeader& header, const char* bytes) {
  if (header.kind == 'S') return {bytes, strnlen(bytes, header.bytes)};
  std::string text;
  for (size_t i = 0; i < header.bytes; i += 4) {
    utf8proc_int32_t character = 0;
    std::memcpy(&character, bytes + i, 4);
    if (character == 0) break;
    utf8proc_uint8_t encoded[4];
    text.append(encoded, encoded + utf8proc_encode_char(character, encoded));
  }
  return text;
}

class ArraySource : public TableSource {
 public:
  ArraySource(InputStream& input, ArrayHeader header, const Reading& reading)
      : input_(input),
        header_(std::move(header)),
        options_(reading.options),
        run_(reading.run),
        wanted_(std::min(header_.shape[0], options_.rows.value_or(SIZE_MAX))) {
    if (input.is_transcoded()) refuse("{} is an array, not text; leave out --encoding", input.name());
    double cols = 1;
    for (const size_t extent : std::span(header_.shape).subspan(1)) cols *= static_cast<double>(extent);
    if (wanted_ == 0 || !(cols > 0)) throw NoRows(input.name() + " holds an empty array");
    const double promised = static_cast<double>(header_.shape[0]) * cols * static_cast<double>(header_.bytes);
    if (promised > static_cast<double>(input.size_limit().value_or(SIZE_MAX))) refuse_short();
    if (wanted_ > kMaxTableRows || cols > kMaxBlockColumns) {
      refuse("{}: its array is past the limits of {} rows and {} columns", input.name(), kMaxTableRows,
             kMaxBlockColumns);
    }
    cols_ = static_cast<size_t>(cols);
    const size_t cell_bytes = is_text() ? header_.bytes + sizeof(std::string)
                                        : (!is_block() ? sizeof(double) : (are_bytes() ? 1 : sizeof(float)));
    batch_rows_ = header_.column_major ? wanted_ : std::max<size_t>(reading.batch_bytes / (cols_ * cell_bytes), 1);
  }

  bool ended() const override { return done_ == wanted_; }
  std::optional<size_t> promised_rows() const override { return header_.shape[0]; }

  Table next() override {
    check_not_stopped(run_, input_.name());
    rows_ = std::min(batch_rows_, wanted_ - done_);
    Table table{.source = input_.name(), .has_header = false};
    if (!is_block()) {
      table.columns = read_columns();
    } else if (options_.as_bits && !header_.column_major) {
      table.block = read_bits(run_);
    } else if (are_bytes()) {
      table.block = read_block<uint8_t>();
    } else {
      table.block = read_block<float>();
    }
    done_ += rows_;
    if (char extra = 0; done_ == header_.shape[0] && input_.read({&extra, 1}) > 0) {
      refuse("{} holds more data than the {} rows that its header promises", input_.name(), done_);
    }
    return table;
  }

 private:
  [[noreturn]] void refuse_short() const {
    refuse("{}: its header promises {} rows, more than the file holds; copy or download it again", input_.name(),
           header_.shape[0]);
  }

  bool are_bytes() const { return header_.bytes == 1 && header_.kind != 'i'; }
  bool is_text() const { return header_.kind == 'U' || header_.kind == 'S'; }

  bool is_block() const {
    if (is_text()) return false;
    if (options_.as_bits && header_.shape.size() > 1) {
      if (header_.shape.size() > 2) return true;
      if (options_.expected) return options_.expected->layout.block_cols > 0 || !fits_model(cols_, *options_.expected);
      return options_.keep_text.empty() &&
             std::ranges::count(options_.targets, "label") == std::ssize(options_.targets);
    }
    if (options_.expected) return options_.expected->layout.block_cols > 0;
    if (header_.shape.size() != 2) return header_.shape.size() > 2;
    const bool names_a_column =
        std::ranges::any_of(options_.targets, [](const std::string& name) { return name != "label"; });
    const bool fits_floats = header_.bytes <= (header_.kind == 'f' ? 4 : 2);
    return fits_floats && cols_ >= kNarrowestBlock && !names_a_column && options_.missing.empty();
  }

  void fetch(char* bytes, size_t count) {
    const size_t size = count * header_.bytes;
    if (input_.read({bytes, size}) != size) refuse_short();
    const size_t unit = header_.kind == 'U' ? 4 : header_.bytes;
    if (!header_.big_endian || unit == 1 || header_.kind == 'S') return;
    for (size_t i = 0; i < size; i += unit) std::reverse(bytes + i, bytes + i + unit);
  }

  // In Fortran's order the first axis runs fastest, also within an image.
  size_t column_in_c_order(size_t position) const {
    size_t column = 0;
    for (const size_t extent : std::span(header_.shape).subspan(1)) {
      column = column * extent + position % extent;
      position /= extent;
    }
    return column;
  }

  // Calls `store(row, column, value)` for each wanted value, in the file's order.
  template <class Store>
  void for_each_value(const Store& store) {
    const size_t batch = (1 << 16) / header_.bytes + 1;
    std::vector<char> bytes(batch * header_.bytes);
    std::vector<double> numbers(batch);
    const size_t run = header_.column_major ? header_.shape[0] : cols_;
    size_t inner = 0;
    size_t outer = 0;
    size_t column = 0;
    for (size_t left = (header_.column_major ? header_.shape[0] : rows_) * cols_; left > 0;) {
      const size_t count = std::min(left, batch);
      left -= count;
      fetch(bytes.data(), count);
      if (!is_text()) decode_numbers(header_, bytes.data(), std::span(numbers).first(count));
      for (size_t i = 0; i < count; ++i) {
        const size_t row = header_.column_major ? inner : outer;
        if (row < rows_) store(row, header_.column_major ? column : inner, numbers[i], &bytes[i * header_.bytes]);
        if (++inner < run) continue;
        inner = 0;
        ++outer;
        if (header_.column_major) column = column_in_c_order(outer);
      }
    }
  }

  template <class T>
  Block read_block() {
    check_memory(static_cast<double>(rows_ * cols_ * sizeof(T)), input_.name());
    const std::shared_ptr<T> values(static_cast<T*>(allocate_aligned(rows_ * cols_ * sizeof(T))), free_aligned);
    const MatrixView<T> view{values.get(), rows_, cols_};
    if (!header_.column_major && header_.bytes == sizeof(T) && (sizeof(T) == 1 || header_.kind == 'f')) {
      fetch(reinterpret_cast<char*>(view.data), rows_ * cols_);
    } else {
      for_each_value(
          [&](size_t r, size_t c, double value, const char* /*bytes*/) { view(r, c) = static_cast<T>(value); });
    }
    Block block{.values = MatrixView<const T>(view), .owner = values};
    if (header_.shape.size() > 2) block.shape.assign(header_.shape.begin() + 1, header_.shape.end());
    return block;
  }

  Block read_bits(const Run& run) {
    BitRows bits({header_.shape.begin() + 1, header_.shape.end()});
    check_memory(static_cast<double>(rows_ * words_for(cols_) * 8), input_.name());
    bits.reserve(rows_);
    std::vector<char> bytes(cols_ * header_.bytes);
    std::vector<double> numbers(are_bytes() ? 0 : cols_);
    std::vector<float> floats;
    for (size_t r = 0; r < rows_; ++r) {
      fetch(bytes.data(), cols_);
      if (are_bytes()) {
        bits.add_image({reinterpret_cast<const uint8_t*>(bytes.data()), cols_});
        continue;
      }
      decode_numbers(header_, bytes.data(), numbers);
      floats.assign(numbers.begin(), numbers.end());
      const size_t c = bits.add_floats(floats);
      if (c < cols_) refuse("{}, row {}: pixel {} {}", input_.name(), r + 1, c, bits.explain(numbers[c]));
    }
    return std::move(bits).finish(input_.name(), run);
  }

  std::vector<Column> read_columns() {
    if (cols_ > kMaxTableColumns)
      refuse("{} has {} columns; the limit is {}, but for float32", input_.name(), cols_, kMaxTableColumns);
    check_memory(static_cast<double>(rows_ * cols_ * sizeof(double)), input_.name());
    const std::vector<std::string> names = positional_names(cols_, options_);
    const std::vector<ColumnRole> roles = roles_for(names, options_);
    std::vector<Column> columns(cols_);
    std::vector<std::vector<std::string>> strings(is_text() ? cols_ : 0);
    for (Column& column : columns) column.numbers.reserve(is_text() ? 0 : rows_);
    for_each_value([&](size_t /*row*/, size_t c, double value, const char* bytes) {
      if (is_text()) {
        strings[c].push_back(decode_string(header_, bytes));
      } else {
        columns[c].numbers.push_back(value);
      }
    });
    const std::vector<std::string> missing = missing_marks(options_);
    const bool is_single = header_.kind == 'f' && header_.bytes < 8;
    for (size_t c = 0; c < cols_; ++c) {
      Column& column = columns[c];
      if (is_text()) column = text_column({}, strings[c]);
      column.name = names[c];
      blank_missing(column, missing, {}, is_single);
      if (is_text()) {
        apply_role_to_text(column, roles[c]);
      } else {
        apply_role_to_numbers(column, roles[c], is_single);
      }
    }
    return columns;
  }

  InputStream& input_;
  ArrayHeader header_;
  const ReadOptions& options_;
  const Run& run_;
  size_t wanted_;
  size_t done_ = 0;
  size_t batch_rows_ = 0;
  size_t rows_ = 0;  // of this batch
  size_t cols_ = 0;
};

}  // namespace

std::unique_ptr<TableSource> open_array(InputStream& input, ArrayHeader header, const Reading& reading) {
  return std::make_unique<ArraySource>(input, std::move(header), reading);
}

}  // namespace spinet
