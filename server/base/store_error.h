#ifndef SERVER_BASE_STORE_ERROR_H_
#define SERVER_BASE_STORE_ERROR_H_

#include <cstdint>
#include <stdexcept>
#include <string>

namespace erun::status {

// What the code that the hook links throws, since the hook cannot afford to
// load Abseil. Everything else calls that code through Attempt() of attempt.h.
class StoreError : public std::runtime_error {
 public:
  enum Kind : uint8_t {
    kInvalid,    // The caller's input.
    kConflict,   // Someone else holds it.
    kLimit,      // There are too many.
    kMalformed,  // A file is not what it should be.
    kIo,
    kBusy,  // kIo, where a retry may help.
  };

  StoreError(Kind kind, const std::string& message)
      : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace erun::status

#endif  // SERVER_BASE_STORE_ERROR_H_
