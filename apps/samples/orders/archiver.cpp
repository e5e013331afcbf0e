#include "samples/orders/archiver.hpp"

#include <dirent.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace orders {
namespace {

/// Whether an earlier write was cut short, by a full disk or a kill.
bool ends_in_mid_line(std::FILE* file) {
  const bool cut = std::fseek(file, -1, SEEK_END) == 0 && std::fgetc(file) != '\n';
  return std::fseek(file, 0, SEEK_END) == 0 && cut;
}

/// Syncing a new file does not put its name on the disk, and without that a power cut loses all of it.
void sync_name_of(const std::filesystem::path& file) {
  const std::filesystem::path parent = std::filesystem::canonical(file).parent_path();
  const std::unique_ptr<DIR, int (*)(DIR*)> directory{::opendir(parent.c_str()), &::closedir};
  if (!directory || ::fsync(::dirfd(directory.get())) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot sync the archive's directory " + parent.string()};
  }
}

}  // namespace

archiver::archiver(std::filesystem::path file) : path_{std::move(file)}, file_{std::fopen(path_.c_str(), "a+")} {
  if (!file_) throw std::system_error{errno, std::generic_category(), "cannot open the archive " + path_.string()};
  sync_name_of(path_);
}

void archiver::write(std::span<const invoice> batch) {
  std::string lines = ends_in_mid_line(file_.get()) ? "\n" : "";
  for (const invoice& each : batch) lines += to_json(each) + '\n';
  if (std::fwrite(lines.data(), 1, lines.size(), file_.get()) != lines.size() || std::fflush(file_.get()) != 0 ||
      ::fsync(::fileno(file_.get())) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot write to the archive " + path_.string()};
  }
}

}  // namespace orders
