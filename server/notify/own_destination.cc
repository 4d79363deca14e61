#include "server/notify/own_destination.h"

#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "erun/status/v1/service.json.h"
#include "server/base/attempt.h"
#include "server/base/file.h"
#include "server/base/log.h"
#include "server/home/event_log.h"
#include "server/home/paths.h"
#include "server/notify/wording.h"
#include "server/observe/child.h"

namespace erun::status::notify {
namespace {

absl::Status Invalid(std::string_view flag, std::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat(flag, ": ", why));
}

absl::StatusOr<std::vector<std::string>> ReadKeys(const std::string& path) {
  if (path.empty()) return std::vector<std::string>();
  const auto text = Attempt([&] {
    return ReadFile(path, {.max_bytes = 4096, .named_by_user = true});
  });
  if (!text.ok()) return text.status();
  return ParseSecrets(text->value_or(""));
}

}  // namespace

class OwnDestination::Claimed final : public Mailbox {
 public:
  explicit Claimed(OwnDestination& own) : own_(own) {
    label =
        absl::StrCat(own.name_, " (", v1::Spelling(own.destination_.kind), ")");
    destination = own.destination_;
    visibility = own.visibility_;
    std::ignore = outbox.ParseFromString(own.outbox_);
  }

  ~Claimed() override {
    Claimed::Save();
    own_.claimed_ = false;
  }

  bool Save() override {
    const bool had_failed = own_.unwritten_;
    const absl::Status written = Attempt([this] { own_.Write(outbox); });
    if (!written.ok() && !had_failed) {
      LogWarning(absl::StrCat("a restart may repeat notifications: ",
                              written.message()));
    }
    return true;
  }

 private:
  OwnDestination& own_;
};

absl::StatusOr<OwnDestination::All> OwnDestination::OpenAll(
    const NotifyOptions& options, const Visibility& visibility) {
  const auto keys = ReadKeys(options.secret_file);
  if (!keys.ok()) {
    return Invalid("--notify-secret-file", keys.status().message());
  }
  All all;
  int number = 0;
  for (const std::string& url : options.urls) {
    std::string name = absl::StrCat("--notify #", ++number);
    absl::StatusOr<Destination> destination = Destination::Parse(url);
    if (!destination.ok()) return Invalid(name, destination.status().message());
    destination->keys = *keys;
    all.emplace_back(new OwnDestination(std::move(name),
                                        *std::move(destination), visibility));
  }
  number = 0;
  for (const std::string& program : options.commands) {
    std::string name = absl::StrCat("--notify-command #", ++number);
    if (!IsExecutable(FindProgram(program))) {
      // It is not quoted, since an argument may be a secret.
      return Invalid(name,
                     "there is no such program, or it may not be run. It takes "
                     "no arguments and no shell: put those in a script");
    }
    all.emplace_back(new OwnDestination(
        std::move(name), {v1::DESTINATION_KIND_COMMAND, program}, visibility));
  }
  for (const auto& own : all) {
    const absl::Status opened = Attempt([&] { own->Open(); });
    if (!opened.ok()) return Invalid(own->name_, opened.message());
  }
  return all;
}

OwnDestination::OwnDestination(std::string name, Destination destination,
                               Visibility visibility)
    : name_(std::move(name)),
      destination_(std::move(destination)),
      visibility_(std::move(visibility)),
      file_("erun-status/outboxes/" +
            Fingerprint(
                absl::StrCat(visibility_.tenant, " ", visibility_.environment,
                             " ", v1::Spelling(destination_.kind), " ",
                             destination_.topic, " ", destination_.address))) {}

std::unique_ptr<Mailbox> OwnDestination::Claim() {
  if (claimed_) return nullptr;
  if (!lock_ && !Attempt([this] { Open(); }).ok()) lock_.reset();
  if (!lock_) return nullptr;
  claimed_ = true;
  return std::make_unique<Claimed>(*this);
}

void OwnDestination::Open() {
  lock_ = FileLock::Try(StateHome(), file_, /*patience=*/{});
  if (!lock_) return;
  outbox_ = ReadFile(StateHome() + '/' + file_).value_or("");
  Outbox outbox;
  if (outbox.ParseFromString(outbox_) && !outbox.cursor().empty()) return;
  if (!outbox_.empty()) {
    LogWarning("the outbox of " + name_ + " is damaged, and starts afresh");
  }
  outbox.Clear();
  outbox.set_cursor(EventLog().End());
  Write(outbox);
}

void OwnDestination::Write(const Outbox& outbox) {
  std::string bytes = outbox.SerializeAsString();
  if (bytes == outbox_ && !unwritten_) return;
  outbox_ = std::move(bytes);
  unwritten_ = true;
  Draft(*lock_, file_, outbox_).Replace();
  unwritten_ = false;
}

}  // namespace erun::status::notify
