// The sink actor that keeps invoices in a file.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>

#include "samples/orders/order.hpp"

namespace orders {

/// Appends invoices to a JSON Lines file. Each process needs a file of its own.
class archiver {
 public:
  /// Opens or creates `file`, and puts its name on the disk. Throws `std::system_error`.
  explicit archiver(std::filesystem::path file);

  /// Returns once `batch` is on the disk, since its orders may be committed from then on. Throws `std::system_error`.
  void write(std::span<const invoice> batch);

 private:
  struct closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, closer> file_;
};

}  // namespace orders
