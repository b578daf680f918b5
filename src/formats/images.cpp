#include <png.h>

#include <algorithm>

#include "core/errors.h"
#include "core/matrix.h"
#include "core/text.h"
#include "core/threads.h"
#include "formats/readers.h"
#include "formats/roles.h"

namespace spinet {
namespace {

namespace fs = std::filesystem;

// A PNG file whose header has been read.
class PngFile {
 public:
  explicit PngFile(const fs::path& path)
      : name_(path.string()), bytes_(path == "-" ? "" : InputStream(path).read_all()) {
    if (path == "-") refuse("a PNG image must be given as a file, not on standard input");
    if (png_image_begin_read_from_memory(&image_, bytes_.data(), bytes_.size()) == 0) refuse_damaged();
  }
  PngFile(const PngFile&) = delete;
  PngFile& operator=(const PngFile&) = delete;
  ~PngFile() { png_image_free(&image_); }

  std::vector<size_t> shape() const {
    if ((image_.format & PNG_FORMAT_FLAG_COLOR) != 0) return {image_.height, image_.width, 3};
    return {image_.height, image_.width};
  }

  // What is transparent shows white, as on paper.
  void decode(std::span<uint8_t> pixels, bool in_colour) {
    const png_color white{255, 255, 255};
    image_.format = in_colour ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
    image_.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    if (png_image_finish_read(&image_, &white, pixels.data(), 0, nullptr) == 0) refuse_damaged();
  }

 private:
  [[noreturn]] void refuse_damaged() const { refuse("{} is no readable PNG image: {}", name_, image_.message); }

  std::string name_;
  std::string bytes_;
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
      fold_case(name).ends_with(".png") ? files.push_back(entry->path()) : void(++others);
    }
  }
  if (error) refuse("cannot read {}: {}", folder.string(), error.message());
  if (files.empty())
    refuse("{} is a folder with no PNG images; name a data file, or convert the images to PNG", folder.string());
  if (others > 0)
    run.notice(fmt::format("{}: files that are not PNG images are left out: {}", folder.string(), others));
  std::ranges::sort(files);
  return files;
}

// In parallel, but the error that is raised is the first file's.
void for_each_image(const std::vector<fs::path>& files, FunctionRef<void(size_t, PngFile&)> task) {
  constexpr size_t kBlock = 64;
  std::vector<std::exception_ptr> errors(ceil_div(files.size(), kBlock));
  parallel_blocks(files.size(), kBlock, [&](size_t first, size_t count) {
    try {
      for (size_t i = first; i < first + count; ++i) {
        PngFile file(files[i]);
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
  for_each_image(files, [&](size_t i, PngFile& file) {
    check_not_stopped(run, files[i].string());
    const std::vector<size_t> own = file.shape();
    if (own[0] != shape[0] || own[1] != shape[1]) {
      refuse("{} has {}x{} pixels, not {}x{} like {}; resize or remove it", files[i].string(), own[1], own[0], shape[1],
             shape[0], converted ? "the model's images" : files[0].string());
    }
    if (own.size() > shape.size() && !converted) needs_colour = true;
    file.decode(view[i], in_colour);
  });
  return needs_colour ? Block{} : Block{MatrixView<const uint8_t>(view), shape, pixels};
}

}  // namespace

Table read_images(const fs::path& path, const ReadOptions& options, const Run& run) {
  std::error_code unknown;
  const bool is_folder = fs::is_directory(path, unknown);
  std::vector<fs::path> files = is_folder ? list_images(path, run) : std::vector{path};
  files.resize(std::min(files.size(), options.rows.value_or(SIZE_MAX)));
  const bool for_model = options.expected && options.expected->layout.block_shape.size() >= 2;
  const std::vector<size_t> shape = for_model ? options.expected->layout.block_shape : PngFile(files[0]).shape();
  Table table{.block = decode_images(files, shape, for_model, run), .source = path.string()};
  if (table.block.rows() == 0) table.block = decode_images(files, {shape[0], shape[1], 3}, false, run);

  std::vector<std::string> names;
  std::vector<std::string> labels;
  for (const fs::path& file : files) {
    const fs::path name = is_folder ? file.lexically_relative(path) : file.filename();
    names.push_back(name.string());
    labels.push_back(name.has_parent_path() ? name.begin()->string() : "");
  }
  if (Column column = text_column("label", labels); !column.levels.empty()) table.columns.push_back(std::move(column));
  if (std::ranges::count(options.keep_text, "file") > 0) table.columns.push_back(text_column("file", names));
  return table;
}

}  // namespace spinet
