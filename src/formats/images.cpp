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
std::vector<std::string> list_images(const fs::path& folder, const Run& run) {
  std::vector<std::string> files;
  size_t others = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink, error), end;
       !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with('.') || name == "__MACOSX") {
      entry.disable_recursion_pending();
    } else if (std::error_code unknown; !entry->is_directory(unknown)) {
      if (fold_case(name).ends_with(".png") || is_pbm_file(name)) {
        files.push_back(entry->path().string());
      } else {
        ++others;
      }
    }
  }
  if (error) refuse("cannot read {}: {}", folder.string(), error.message());
  if (files.empty())
    refuse("{} is a folder with no PNG or PBM images; name a data file, or convert the images to PNG", folder.string());
  if (others > 0)
    run.notice(fmt::format("{}: files that are not PNG or PBM images are left out: {}", folder.string(), others));
  const auto rank = [](unsigned char c) { return c == '/' ? 0 : c; };  // a folder's name ends there
  std::ranges::sort(files, [&](const std::string& a, const std::string& b) {
    return std::ranges::lexicographical_compare(a, b, {}, rank, rank);
  });
  return files;
}

// In parallel, but the error that is raised is the first file's.
void for_each_image(std::span<const std::string> files, FunctionRef<void(size_t, ImageFile&)> task) {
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
Block decode_images(std::span<const std::string> files, const std::vector<size_t>& shape, bool converted,
                    std::string_view like, const Run& run) {
  const bool in_colour = shape.size() == 3 && shape[2] == 3;
  const size_t cols = shape[0] * shape[1] * (in_colour ? 3 : 1);
  if (cols > kMaxBlockColumns) refuse("{} has more than the limit of {} pixel values", files[0], kMaxBlockColumns);
  check_memory(static_cast<double>(files.size() * cols), fs::path(files[0]).parent_path().string());
  const std::shared_ptr<uint8_t> pixels(static_cast<uint8_t*>(allocate_aligned(files.size() * cols)), free_aligned);
  const MatrixView<uint8_t> view{pixels.get(), files.size(), cols};
  std::atomic<bool> needs_colour = false;
  for_each_image(files, [&](size_t i, ImageFile& file) {
    check_not_stopped(run, files[i]);
    const std::vector<size_t> own = file.shape();
    check_size(files[i], own, shape, like);
    if (own.size() > shape.size() && !converted) needs_colour = true;
    file.decode(view[i], in_colour);
  });
  return needs_colour ? Block{} : Block{MatrixView<const uint8_t>(view), shape, pixels};
}

// A few images at a time, so that the bytes of all are never held. Among PBM files alone, black is on.
Block decode_bits(std::span<const std::string> files, const std::vector<size_t>& shape, bool all_pbm,
                  std::string_view like, const std::string& source, const Run& run) {
  constexpr size_t kBytesAtOnce = 16 << 20;
  BitRows bits({shape[0], shape[1]});
  if (bits.pixels() > kMaxBlockColumns) refuse("{} has more than the limit of {} pixels", files[0], kMaxBlockColumns);
  check_memory(static_cast<double>(files.size() * words_for(bits.pixels()) * 8), source);
  bits.reserve(files.size());
  std::vector<uint8_t> pixels;
  const size_t step = ceil_div(kBytesAtOnce, bits.pixels());
  for (size_t next = 0; next < files.size(); next += step) {
    const auto some = files.subspan(next, std::min(files.size() - next, step));
    pixels.resize(some.size() * bits.pixels());
    const MatrixView<uint8_t> view{pixels.data(), some.size(), bits.pixels()};
    for_each_image(some, [&](size_t i, ImageFile& file) {
      check_not_stopped(run, some[i]);
      check_size(some[i], file.shape(), shape, like);
      file.decode(view[i], false);
      if (all_pbm) std::ranges::transform(view[i], view.row(i), std::bit_not<uint8_t>());
    });
    for (size_t i = 0; i < some.size(); ++i) bits.add_image(view[i]);
  }
  return std::move(bits).finish(source, run);
}

class ImageSource : public TableSource {
 public:
  ImageSource(const fs::path& path, const Reading& reading)
      : path_(path), options_(reading.options), run_(reading.run) {
    std::error_code unknown;
    is_folder_ = fs::is_directory(path, unknown);
    files_ = is_folder_ ? list_images(path, run_) : std::vector{path.string()};
    files_.resize(std::min(files_.size(), options_.rows.value_or(SIZE_MAX)));
    for_model_ = options_.expected && options_.expected->layout.block_shape.size() >= 2;
    shape_ = for_model_ ? options_.expected->layout.block_shape : ImageFile(files_[0]).shape();
    all_pbm_ = is_folder_ && std::ranges::all_of(files_, is_pbm_file);
    has_labels_ = std::ranges::any_of(files_, [&](const std::string& file) { return !label_of(file).empty(); });
    const auto fitting = [&] {
      return reading.batch_bytes / (shape_[0] * shape_[1] * (shape_.size() > 2 ? 3 : 1) + 64);
    };
    if (fitting() < files_.size() && !for_model_ && shape_.size() == 2 && any_in_colour()) shape_.push_back(3);
    batch_rows_ = std::max<size_t>(fitting(), 1);
  }

  Table next() override {
    const auto files = std::span(files_).subspan(done_, std::min(batch_rows_, files_.size() - done_));
    done_ += files.size();
    Table table{.source = path_.string(), .layout = {.format = all_pbm_ ? FileFormat::pbm : FileFormat::png}};
    const std::string model = for_model_ ? "the model's images" : files_[0];
    table.block = options_.as_bits ? decode_bits(files, shape_, all_pbm_, model, table.source, run_)
                                   : decode_images(files, shape_, for_model_, model, run_);
    if (table.block.rows() == 0) table.block = decode_images(files, {shape_[0], shape_[1], 3}, false, model, run_);
    const auto add_column = [&](const std::string& name, const auto& cell_of) {
      std::vector<std::string> cells;
      for (const std::string& file : files) cells.push_back(cell_of(file));
      table.columns.push_back(text_column(name, cells));
    };
    if (has_labels_) add_column("label", [&](const std::string& file) { return label_of(file); });
    if (std::ranges::count(options_.keep_text, "file") > 0)
      add_column("file", [&](const std::string& file) { return name_within(file).string(); });
    return table;
  }

  bool ended() const override { return done_ == files_.size(); }
  std::optional<size_t> promised_rows() const override { return files_.size(); }

 private:
  fs::path name_within(const fs::path& file) const {
    return is_folder_ ? file.lexically_relative(path_) : file.filename();
  }

  std::string label_of(const fs::path& file) const {
    const bool by_stem = options_.as_bits && options_.labels.empty();  // a pattern is called as its file is
    const fs::path name = name_within(file);
    return name.has_parent_path() ? name.begin()->string() : (by_stem ? name.stem().string() : "");
  }

  bool any_in_colour() const {
    std::atomic<bool> found = false;
    for_each_image(files_, [&](size_t i, ImageFile& file) {
      check_not_stopped(run_, files_[i]);
      if (file.shape().size() > 2) found = true;
    });
    return found;
  }

  fs::path path_;
  const ReadOptions& options_;
  const Run& run_;
  std::vector<std::string> files_;  // a path takes several times the room
  std::vector<size_t> shape_;
  bool is_folder_ = false;
  bool for_model_ = false;
  bool all_pbm_ = false;
  bool has_labels_ = false;
  size_t batch_rows_ = 0;
  size_t done_ = 0;
};

}  // namespace

std::unique_ptr<TableSource> open_images(const fs::path& path, Reading& reading) {
  return std::make_unique<ImageSource>(path, reading);
}

}  // namespace spinet
