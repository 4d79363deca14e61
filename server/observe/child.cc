#include "server/observe/child.h"

// The child only calls exec, so it needs no reactor of its own.
#define BOOST_PROCESS_V2_DISABLE_NOTIFY_FORK

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/asio/connect_pipe.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/asio/writable_pipe.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>
#include <csignal>
#include <string>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/base/text.h"
#include "server/base/utf8.h"
#include "server/base/variable.h"
#include "server/platform/process.h"

namespace erun::status {
namespace {

namespace asio = boost::asio;
namespace process = boost::process::v2;
using boost::system::error_code;
using End = Outcome::End;

constexpr size_t kMaxOutputBytes = 1 << 20;

// Collects one of a child's streams.
class Capture {
 public:
  explicit Capture(asio::io_context& io) : source_(io), sink_(io) {
    asio::connect_pipe(source_, sink_);
  }

  int sink() { return sink_.native_handle(); }

  // Call once the child has its own copy of the sink.
  void Start() {
    sink_.close();
    Read();
  }

  std::string Text() const {
    return ValidUtf8(Trim(bytes_)) + (cut_ ? "\n[output cut at 1 MiB]" : "");
  }

 private:
  // Reads on past the limit, or the child would block.
  void Read() {
    source_.async_read_some(
        asio::buffer(buffer_), [this](error_code error, size_t size) {
          const size_t room = kMaxOutputBytes - bytes_.size();
          bytes_.append(buffer_.data(), std::min(size, room));
          cut_ = cut_ || size > room;
          if (!error) Read();
        });
  }

  asio::readable_pipe source_;
  asio::writable_pipe sink_;
  std::array<char, 16384> buffer_;
  std::string bytes_;
  bool cut_ = false;
};

// Runs between fork and exec.
struct OwnGroup {
  error_code on_exec_setup(process::posix::default_launcher&,
                           const process::filesystem::path&,
                           const char* const*) const {
    // So that a credential helper that it starts can be killed with it.
    setpgid(0, 0);
    // Outside our group it would not get the terminal's interrupt.
    DieWithParent();
    signal(SIGPIPE, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    return {};
  }
};

std::string FindProgram(const std::string& name) {
  const std::string variable =
      absl::StrCat("ERUN_", absl::AsciiStrToUpper(name), "_BIN");
  std::string program(Trim(Variable(variable.c_str())));
  if (program.find('/') != std::string::npos) return program;
  return process::environment::find_executable(program.empty() ? name : program)
      .string();
}

Outcome Interrupted(const ChildLimits& limits) {
  if (limits.stop.stop_requested()) {
    return {.end = End::kAborted, .failure = "the server is stopping"};
  }
  return {
      .end = End::kTimedOut,
      .failure = "no answer within " + absl::FormatDuration(limits.timeout)};
}

Outcome Exited(int status) {
  if (WIFSIGNALED(status)) {
    return {.end = End::kAborted,
            .failure = absl::StrCat("killed by signal ", WTERMSIG(status))};
  }
  if (WEXITSTATUS(status) == 0) return {};
  return {.end = End::kFailed,
          .failure = absl::StrCat("exit status ", WEXITSTATUS(status))};
}

Outcome Run(const std::string& program, const Command& command,
            const ChildLimits& limits) {
  asio::io_context io(1);
  Capture out(io);
  Capture err(io);
  process::posix::default_launcher launcher;
  errno = 0;  // After a failed exec, the launcher loops while this is EINTR.
  bool reaped = false;
  // However this ends, with a throw after the fork too.
  absl::Cleanup reaper = [&launcher, &reaped] {
    if (launcher.pid <= 0) return;
    if (!reaped) kill(-launcher.pid, SIGKILL);
    // As a container's first process, we inherit its orphans too.
    while (waitpid(-launcher.pid, nullptr, 0) > 0 || errno == EINTR) {
    }
  };
  error_code error;
  process::process child = launcher(
      io.get_executor(), error, program, command.arguments,
      process::process_stdio{nullptr, out.sink(),
                             command.merge_streams ? out.sink() : err.sink()},
      OwnGroup());
  if (error) {
    reaped = true;
    throw boost::system::system_error(error);
  }
  out.Start();
  err.Start();
  child.async_wait([&](error_code failed, int) {
    reaped = !failed;
    // What it left behind would keep the pipes open.
    kill(-launcher.pid, SIGKILL);
  });
  {
    const std::stop_callback on_stop(limits.stop, [&io] { io.stop(); });
    io.run_for(
        absl::ToChronoMilliseconds(std::min(limits.Left(), absl::Hours(24))));
  }
  Outcome outcome =
      reaped ? Exited(child.native_exit_code()) : Interrupted(limits);
  child.detach();
  outcome.out = out.Text();
  outcome.err = err.Text();
  return outcome;
}

}  // namespace

Outcome RunChild(const Command& command, const ChildLimits& limits) {
  if (limits.stop.stop_requested() || limits.Left() <= absl::ZeroDuration()) {
    return Interrupted(limits);
  }
  const std::string program = FindProgram(command.program);
  if (program.empty()) {
    return {.end = End::kNotInstalled,
            .failure = command.program + " is not installed or not on PATH"};
  }
  try {
    return Run(program, command, limits);
  } catch (const boost::system::system_error& error) {
    return {.end = End::kAborted,
            .failure = ValidUtf8(absl::StrCat("cannot start ", program, ": ",
                                              error.code().message()))};
  }
}

}  // namespace erun::status
