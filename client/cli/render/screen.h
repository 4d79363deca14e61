#ifndef CLIENT_CLI_RENDER_SCREEN_H_
#define CLIENT_CLI_RENDER_SCREEN_H_

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "client/cli/render/text.h"

namespace erun::status::cli {

// Keeps a page on the whole terminal. It draws it again each second, for the
// clock and the window's size. It changes no mode of the terminal, so there is
// nothing to restore when Ctrl-C ends the program.
class Screen {
 public:
  using Page = std::function<std::string(const Terminal&)>;

  Screen();

  // `page` is called on another thread, until it is replaced.
  void Show(Page page);

 private:
  void Draw(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Page page_;
  bool fresh_ = false;
  std::jthread painter_;  // Last, so that it stops first.
};

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_RENDER_SCREEN_H_
