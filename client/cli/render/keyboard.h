#ifndef CLIENT_CLI_RENDER_KEYBOARD_H_
#define CLIENT_CLI_RENDER_KEYBOARD_H_

#include <cstdint>
#include <functional>
#include <thread>

namespace erun::status::cli {

// Reads keys from the terminal, whenever this program is in its foreground. The
// terminal gets its mode back at the end, also at a signal. One at a time.
class Keyboard {
 public:
  enum class Key : uint8_t { kUp, kDown, kEnter };

  // `on_key` is called on another thread.
  explicit Keyboard(std::function<void(Key)> on_key);

 private:
  std::jthread reader_;
};

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_RENDER_KEYBOARD_H_
