#include <png.h>

#include <algorithm>

#include "core/errors.h"
#include "core/matrix.h"
#include "core/text.h"
#include "core/threads.h"
#include "formats/bit_rows.h"
#include "formats/readers.h"
#include "formats/roles.h"

namespace spinet {
namespace {

namespace fs = std::filesystem;

bool is_pbm_file(const fs::path& path) { return fold_case(path.extension().string()) == ".pbm"; }

// A PNG file whose header has been read, or a PBM file.
class ImageFile {
 public:
  explicit ImageFile(const fs::path& path) : name_(path.string()) {
    if (path == "-") refuse("a PNG image must be given as a file, not on standard input");
    InputStream input(path);
    if (is_pbm_file(path)) {
      bitmap_ = read_bitmaps(input, 2, {});
      if (bitmap_.rows() > 1) refuse("{} holds several images; in a folder each file must hold one", name_);
      return;
    }
    bytes_ = input.read_all();
    if (png_image_begin_read_from_memory(&image_, bytes_.data(), bytes_.size()) == 0) refuse_damaged();
  }
  ImageFile(const ImageFile&) = delete;
  ImageFile& operator=(const ImageFile&) = delete;
  ~ImageFile() { png_image_free(&image_); }

  std::vector<size_t> shape() const {
    if (bitmap_.rows() > 0) return bitmap_.shape;
    if ((image_.format & PNG_FORMAT_FLAG_COLOR) != 0) return {image_.height, image_.width, 3};
    return {image_.height, image_.width};
  }

  // What is transparent shows white, as on paper.
  void decode(std::span<uint8_t> pixels, bool in_colour) {
    if (const auto* bits = std::get_if<BitView>(&bitmap_.values)) {
      const size_t channels = in_colour ? 3 : 1;
      std::ranges::fill(pixels, 255);
      for_each_bit({bits->on, words_for(bits->cols)},
                   [&](size_t i) { std::fill_n(&pixels[i * channels], channels, 0); });
      return;
    }
    const png_color white{255, 255, 255};
    image_.format = in_colour ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
    image_.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    if (png_image_finish_read(&image_, &white, pixels.data(), 0, nullptr) == 0) refuse_damaged();
  }

 private:
  [[noreturn]] void refuse_damaged() const { refuse("{} is no readable PNG image: {}", name_, image_.message); }

  std::string name_;
  std::string bytes_;
  Block bitmap_;
  png_image image_{.version = PNG_IMAGE_VERSION};
};

// Sorted, so that the rows do not depend on the file system.
std::vector<fs::path> list_images(const fs::path& folder, const Run& run) {
  std::vector<fs::path> files;
  size_t others = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink, error), end;
       !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with('.') || name == "__MACOSX") {
      entry.disable_recursion_pending();
    } else if (std::error_code unknown; !entry->is_directory(unknown)) {
      fold_case(name).ends_with(".png") || is_pbm_file(name) ? files.push_back(entry->path()) : void(++others);
    }
  }
  if (error) refuse("cannot read {}: {}", folder.string(), error.message());
  if (files.empty())
    refuse("{} is a folder with no PNG or PBM images; name a data file, or convert the images to PNG", folder.string());
  if (others > 0)
    run.notice(fmt::format("{}: files that are not PNG or PBM images are left out: {}", folder.string(), others));
  std::ranges::sort(files);
  return files;
}

// In parallel, but the error that is raised is the first file's.
void for_each_image(const std::vector<fs::path>& files, FunctionRef<void(size_t, ImageFile&)> task) {
  constexpr size_t kBlock = 64;
  std::vector<std::exception_ptr> errors(ceil_div(files.size(), kBlock));
  parallel_blocks(files.size(), kBlock, [&](size_t first, size_t count) {
    try {
      for (size_t i = first; i < first + count; ++i) {
        ImageFile file(files[i]);
        task(i, file);
      }
    } catch (const InputError&) {
      errors[first / kBlock] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void check_size(const fs::path& file, std::span<const size_t> own, std::span<const size_t> shape,
                std::string_view like) {
  if (own[0] == shape[0] && own[1] == shape[1]) return;
  refuse("{} has {}x{} pixels, not {}x{} like {}; resize or remove it", file.string(), own[1], own[0], shape[1],
         shape[0], like);
}

// Empty where an image is in colour and `shape` is grey, unless it is to be `converted`.
Block decode_images(const std::vector<fs::path>& files, const std::vector<size_t>& shape, bool converted,
                    const Run& run) {
  const bool in_colour = shape.size() == 3 && shape[2] == 3;
  const size_t cols = shape[0] * shape[1] * (in_colour ? 3 : 1);
  if (cols > kMaxBlockColumns)
    refuse("{} has more than the limit of {} pixel values", files[0].string(), kMaxBlockColumns);
  check_memory(static_cast<double>(files.size() * cols), files[0].parent_path().string());
  const std::shared_ptr<uint8_t> pixels(static_cast<uint8_t*>(allocate_aligned(files.size() * cols)), free_aligned);
  const MatrixView<uint8_t> view{pixels.get(), files.size(), cols};
  std::atomic<bool> needs_colour = false;
  for_each_image(files, [&](size_t i, ImageFile& file) {
    check_not_stopped(run, files[i].string());
    const std::vector<size_t> own = file.shape();
    check_size(files[i], own, shape, converted ? "the model's images" : files[0].string());
    if (own.size() > shape.size() && !converted) needs_colour = true;
    file.decode(view[i], in_colour);
  });
  return needs_colour ? Block{} : Block{MatrixView<const uint8_t>(view), shape, pixels};
}

// A few images at a time, so that the bytes of all are never held. Among PBM files alone, black is on.
Block decode_bits(const std::vector<fs::path>& files, const std::vector<size_t>& shape, bool all_pbm, bool for_model,
                  const std::string& source, const Run& run) {
  constexpr size_t kBytesAtOnce = 16 << 20;
  BitRows bits({shape[0], shape[1]});
  if (bits.pixels() > kMaxBlockColumns)
    refuse("{} has more than the limit of {} pixels", files[0].string(), kMaxBlockColumns);
  check_memory(static_cast<double>(files.size() * words_for(bits.pixels()) * 8), source);
  bits.reserve(files.size());
  std::vector<uint8_t> pixels;
  const size_t step = ceil_div(kBytesAtOnce, bits.pixels());
  for (auto next = files.begin(); next != files.end();) {
    const std::vector<fs::path> some(next, next + std::min<std::ptrdiff_t>(files.end() - next, step));
    next += std::ssize(some);
    pixels.resize(some.size() * bits.pixels());
    const MatrixView<uint8_t> view{pixels.data(), some.size(), bits.pixels()};
    for_each_image(some, [&](size_t i, ImageFile& file) {
      check_not_stopped(run, some[i].string());
      check_size(some[i], file.shape(), shape, for_model ? "the model's images" : files[0].string());
      file.decode(view[i], false);
      if (all_pbm) std::ranges::transform(view[i], view.row(i), std::bit_not<uint8_t>());
    });
    for (size_t i = 0; i < some.size(); ++i) bits.add_image(view[i]);
  }
  return std::move(bits).finish(source, run);
}

}  // namespace

Table read_images(const fs::path& path, const ReadOptions& options, const Run& run) {
  std::error_code unknown;
  const bool is_folder = fs::is_directory(path, unknown);
  std::vector<fs::path> files = is_folder ? list_images(path, run) : std::vector{path};
  files.resize(std::min(files.size(), options.rows.value_or(SIZE_MAX)));
  const bool for_model = options.expected && options.expected->layout.block_shape.size() >= 2;
  const std::vector<size_t> shape = for_model ? options.expected->layout.block_shape : ImageFile(files[0]).shape();
  const bool all_pbm = is_folder && std::ranges::all_of(files, is_pbm_file);
  Table table{.source = path.string(), .layout = {.format = all_pbm ? FileFormat::pbm : FileFormat::png}};
  table.block = options.as_bits ? decode_bits(files, shape, all_pbm, for_model, table.source, run)
                                : decode_images(files, shape, for_model, run);
  if (table.block.rows() == 0) table.block = decode_images(files, {shape[0], shape[1], 3}, false, run);

  const bool by_stem = options.as_bits && options.labels.empty();  // a pattern is called as its file is
  std::vector<std::string> names;
  std::vector<std::string> labels;
  for (const fs::path& file : files) {
    const fs::path name = is_folder ? file.lexically_relative(path) : file.filename();
    names.push_back(name.string());
    labels.push_back(name.has_parent_path() ? name.begin()->string() : (by_stem ? name.stem().string() : ""));
  }
  if (Column column = text_column("label", labels); !column.levels.empty()) table.columns.push_back(std::move(column));
  if (std::ranges::count(options.keep_text, "file") > 0) table.columns.push_back(text_column("file", names));
  return table;
}

}  // namespace spinet
