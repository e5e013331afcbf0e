// The file sinks of the manual and of the orders sample acknowledge only what is on the disk.
#include "../../docs/examples/archiver.hpp"

#include <sys/syscall.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <random>
#include <vector>

// NOLINTBEGIN(bugprone-suspicious-include): a sample is a program, with no library to link.
#include "samples/orders/archiver.cpp"
#include "samples/orders/order.cpp"
// NOLINTEND(bugprone-suspicious-include)
#include "support/catch.hpp"

namespace {

namespace fs = std::filesystem;

// An empty working directory, and what `fsync` does in it.
struct disk {
  disk() {
    fs::create_directory(directory);
    fs::current_path(directory);
    watched = this;
  }
  disk(const disk&) = delete;
  disk& operator=(const disk&) = delete;
  disk(disk&&) = delete;
  disk& operator=(disk&&) = delete;
  ~disk() {
    watched = nullptr;
    std::error_code ignored;
    fs::current_path(before, ignored);
    fs::remove_all(directory, ignored);
  }

  static inline disk* watched = nullptr;
  fs::path before = fs::current_path();
  fs::path directory = fs::canonical(fs::temp_directory_path()) / fmt::format("archive{:08x}", std::random_device{}());
  fs::path file = directory / "invoices.jsonl";
  std::map<fs::path, std::string> synced;  // With what each file held then.
  fs::path failing;
};

}  // namespace

// Takes the place of the C library's in this program.
extern "C" int fsync(int descriptor) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  if (disk::watched != nullptr) {
    const fs::path path = fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
    if (path == disk::watched->failing) {
      errno = EIO;
      return -1;
    }
    std::string& held = disk::watched->synced[path];
    if (std::ifstream text{path}; fs::is_regular_file(path)) held.assign(std::istreambuf_iterator<char>{text}, {});
  }
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}

TEST_CASE("the manual's sink is done only once its lines and its file's name are on the disk") {
  disk here;
  std::ofstream{here.file} << "cut sh";
  const std::vector<invoice> batch{{"1"}, {"2"}};
  CHECK(archiver{}.write(batch).what == troupe::outcome::kind::done);
  CHECK(here.synced[here.file] == "cut sh\n1\n2\n");
  CHECK(here.synced.contains(here.directory));

  for (const fs::path& each : {here.file, here.directory}) {
    here.failing = each;
    CHECK(archiver{}.write(batch).what == troupe::outcome::kind::unavailable);
  }
}

TEST_CASE("the orders archive returns only once its lines and its file's name are on the disk") {
  disk here;
  const std::vector<orders::invoice> batch{{{"o-1", "ada", 100}, "p-1"}};
  orders::archiver{"invoices.jsonl"}.write(batch);
  CHECK(here.synced[here.file] == to_json(batch[0]) + "\n");
  CHECK(here.synced.contains(here.directory));

  for (const fs::path& each : {here.file, here.directory}) {
    here.failing = each;
    CHECK_THROWS_AS(orders::archiver{"invoices.jsonl"}.write(batch), std::system_error);
  }
}
