// The one way to read a file. Failures throw StoreError, which names the path.
#ifndef SERVER_BASE_FILE_H_
#define SERVER_BASE_FILE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace erun::status {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept { std::swap(number_, other.number_); }
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// Throws "cannot VERB PATH: " and what errno says.
[[noreturn]] void ThrowErrno(std::string_view verb, std::string_view path);

struct ReadOptions {
  // A 1 MiB report, with every byte escaped, fits in the default.
  size_t max_bytes = 8 << 20;
  // Gives the end of a larger file, which is otherwise malformed.
  bool tail = false;
  // For a file that a person named: it must exist, and may be a pipe, as
  // `<(command)` gives. Otherwise only a regular file will do, and a FIFO does
  // not block the read.
  bool named_by_user = false;
};

// Returns a file's bytes, or nothing (with errno set) if it is missing.
std::optional<std::string> ReadFile(const std::string& path,
                                    const ReadOptions& options = {});

// Whether this is a file that we may run.
bool IsExecutable(const std::string& path);

// For a file whose failure to be read says nothing, such as one in /proc.
std::string ReadOrEmpty(const std::string& path,
                        const ReadOptions& options = {});

}  // namespace erun::status

#endif  // SERVER_BASE_FILE_H_
