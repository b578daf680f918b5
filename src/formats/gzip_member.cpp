#include "formats/gzip_member.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstdint>

namespace spinet {

struct GzipMember::Progress {
  inflate_state stream;
  isal_gzip_header header;  // isal_inflate could read it too, but only if it came in one piece
  bool is_past_header;
};

GzipMember::GzipMember() : progress_(std::make_unique<Progress>()) {}
GzipMember::~GzipMember() = default;

void GzipMember::start() {
  isal_inflate_init(&progress_->stream);
  progress_->stream.crc_flag = ISAL_GZIP_NO_HDR_VER;
  isal_gzip_header_init(&progress_->header);
  progress_->is_past_header = false;
  is_open_ = true;
}

std::optional<std::size_t> GzipMember::unpack(std::span<char>& packed, std::span<char> out) {
  constexpr std::size_t kMostAtOnce = 1 << 30;
  inflate_state& stream = progress_->stream;
  const auto room = static_cast<std::uint32_t>(std::min(out.size(), kMostAtOnce));
  stream.next_in = reinterpret_cast<std::uint8_t*>(packed.data());
  stream.avail_in = static_cast<std::uint32_t>(packed.size());
  stream.next_out = reinterpret_cast<std::uint8_t*>(out.data());
  stream.avail_out = room;
  int status = progress_->is_past_header ? ISAL_DECOMP_OK : isal_read_gzip_header(&stream, &progress_->header);
  progress_->is_past_header = status == ISAL_DECOMP_OK;
  if (progress_->is_past_header) status = isal_inflate(&stream);
  if (status != ISAL_DECOMP_OK && status != ISAL_END_INPUT) return std::nullopt;
  packed = packed.last(stream.avail_in);
  is_open_ = stream.block_state != ISAL_BLOCK_FINISH;
  return room - stream.avail_out;
}

}  // namespace spinet
