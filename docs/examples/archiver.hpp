// A sink that appends to a file durably, which handlers.md links to. apps/tests/archiver_test.cpp tests it.
#pragma once

#include <dirent.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <troupe/outcome.hpp>

struct invoice {
  std::string json;
};

class archiver {
 public:
  troupe::outcome write(std::span<const invoice> batch) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen("invoices.jsonl", "a+"), &std::fclose};
    const std::unique_ptr<DIR, int (*)(DIR*)> directory{opendir("."), &closedir};
    if (!file || !directory) return failed();

    // A crash or a full disk may have cut the last line short.
    std::string lines = std::fseek(file.get(), -1, SEEK_END) == 0 && std::fgetc(file.get()) != '\n' ? "\n" : "";
    for (const invoice& each : batch) lines += each.json + '\n';
    const bool written = std::fseek(file.get(), 0, SEEK_END) == 0 &&
                         std::fwrite(lines.data(), 1, lines.size(), file.get()) == lines.size() &&
                         std::fflush(file.get()) == 0;
    // A flush only reaches the kernel. The data must be on the disk, and so must a new file's name.
    return written && fsync(fileno(file.get())) == 0 && fsync(dirfd(directory.get())) == 0 ? troupe::done : failed();
  }

 private:
  static troupe::outcome failed() {
    return troupe::unavailable("cannot write invoices.jsonl: " + std::generic_category().message(errno));
  }
};
