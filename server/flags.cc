// Implements flags.h, which defines and parses the command line of the server,
// erun-statusd.
//
// With a database URL the server is "hosted", and serves a team from
// PostgreSQL. Otherwise it is an "edge", and serves this machine from erun's
// files. The "board" is the server's web page.
#include "server/flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <iostream>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/base/text.h"
#include "server/base/version.h"
#include "server/flag_variables.h"
#include "server/resolve/duration.h"

namespace erun::status {
namespace {

void AddDuration(CLI::App& app, const std::string& name, absl::Duration& value,
                 bool zero_allowed, const std::string& help) {
  const auto parse = [name, &value, zero_allowed](const std::string& text) {
    const std::optional<absl::Duration> parsed = ParseDurationWithDays(text);
    if (!parsed || *parsed < absl::Nanoseconds(zero_allowed ? 0 : 1)) {
      throw CLI::ValidationError(
          name, Quote(text) + " is not a positive duration, such as 10s");
    }
    value = *parsed;
  };
  app.add_option_function<std::string>(name, parse, help)
      ->type_name("DURATION")
      ->default_str(absl::FormatDuration(value));
}

void AddRepeatable(CLI::App& app, const char* name, const char* value,
                   std::vector<std::string>& values, const std::string& help) {
  app.add_option(name, values, help + "; repeatable")
      ->type_name(value)
      ->allow_extra_args(false);
}

void AddListening(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Listening");
  app.add_option("--grpc-listen", flags.grpc_listen,
                 "Where to serve gRPC a second time, through gRPC C++")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--http-listen", flags.http_listen,
                 "Where to serve the board, JSON, MCP and gRPC; port 0 picks a "
                 "free one")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--metrics-listen", flags.metrics_listen,
                 "Serve /metrics here, and not on the HTTP port")
      ->type_name("HOST:PORT");
  CLI::Option* cert =
      app.add_option("--tls-cert", flags.tls_cert,
                     "A PEM certificate chain, for both listeners")
          ->type_name("FILE");
  CLI::Option* key =
      app.add_option("--tls-key", flags.tls_key, "Its PEM private key")
          ->type_name("FILE");
  cert->needs(key);
  key->needs(cert);
}

void AddAccess(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Access");
  const auto repeatable = std::bind_front(AddRepeatable, std::ref(app));
  repeatable("--trusted-issuer", "ISSUER[=TENANT]", flags.auth.trusted_issuers,
             "Accept tokens of this OIDC URL or file:// Ed25519 key");
  repeatable("--issuer-keys", "ISSUER=FILE", flags.auth.issuer_keys,
             "Read an issuer's keys from this JWKS file");
  repeatable("--issuer-account", "ISSUER=FOLDER", flags.auth.issuer_accounts,
             "Fetch a cluster's keys with the token and ca.crt in this folder");
  repeatable("--audience", "AUDIENCE", flags.auth.audiences,
             "Accept tokens that name this audience");
  app.add_option("--tenant-claim", flags.auth.tenant_claim,
                 "The claim, or a JSON Pointer to it, that names the tenant, "
                 "where tenants share an issuer");
  app.add_option("--environment-claim", flags.auth.environment_claim,
                 "The claim that limits a token to one environment")
      ->capture_default_str();
  repeatable(
      "--scope-claim", "JSON-POINTER", flags.auth.scope_claims,
      "Take scopes from this claim, and not from a provider's scope and scp");
  repeatable("--grant", "CLAIM:VALUE=SCOPE", flags.auth.grants,
             "Give a scope to tokens whose claim has this value");
  const auto optional = [&app](const char* name, const char* type,
                               std::optional<std::string>& value,
                               const char* help) {
    app.add_option_function<std::string>(
           name, [&value](const std::string& text) { value = text; }, help)
        ->type_name(type);
  };
  optional("--board-client-id", "[ISSUER=]ID", flags.auth.board_client,
           "Give the board a Sign in button, as this public client of the OIDC "
           "issuer");
  optional("--cli-client-id", "[ISSUER=]ID", flags.auth.cli_client,
           "Let `erun-status login` sign people in, as this public client");
  optional("--board-scope", "WORDS", flags.auth.board_scope,
           "The scopes that the board, the CLI and MCP clients ask for");
  app.add_flag("--allow-unauthenticated", flags.allow_unauthenticated,
               "With no issuer, answer every user, and serve beyond loopback");
  app.add_option("--allow-origin", flags.allowed_origins,
                 "Let web pages of this origin, or * for any, call the server; "
                 "repeatable")
      ->type_name("ORIGIN")
      ->check([](const std::string& origin) {
        return origin == "*" || absl::StrContains(origin, "://")
                   ? ""
                   : "an origin has a scheme, such as https://app.example";
      })
      ->allow_extra_args(false);
}

void AddEdge(CLI::App& app, EdgeOptions& edge) {
  app.option_defaults()->group("Edge mode (erun's files; the default)");
  app.add_option("--tenant", edge.bound.tenant, "Serve only this tenant")
      ->envname("ERUN_TENANT");
  app.add_option("--environment", edge.bound.environment,
                 "Serve only this environment")
      ->envname("ERUN_ENVIRONMENT");
  AddDuration(app, "--diagnosis-timeout", edge.diagnosis_timeout,
              /*zero_allowed=*/false,
              "How long helm and kubectl may take together");
  AddDuration(app, "--diagnosis-max-age", edge.diagnosis_max_age,
              /*zero_allowed=*/true,
              "How long a diagnosis is reused; 0s for never");
  app.add_flag("--refresh-cloud", edge.refresh_cloud,
               "Read power states through the aws CLI");
  app.add_flag_callback(
      "--no-inotify", [&edge] { edge.use_inotify = false; },
      "Check the files on each request instead");
}

void AddEvents(CLI::App& app, EventOptions& events) {
  app.option_defaults()->group("Events");
  AddDuration(app, "--keep-events", events.keep, /*zero_allowed=*/false,
              "How long events are kept");
  app.get_option("--keep-events")->default_str("30d");
  AddDuration(
      app, "--diagnose-every", events.diagnose_every,
      /*zero_allowed=*/true,
      "Edge: how often deploys are diagnosed while nobody looks; 0s for never");
}

void AddNotifications(CLI::App& app, NotifyOptions& notify) {
  app.option_defaults()->group("Notifications");
  AddRepeatable(app, "--notify", "URL", notify.urls,
                "Edge: a webhook's https://..., ntfy+https://HOST/TOPIC or "
                "slack+https://...");
  AddRepeatable(app, "--notify-command", "PROGRAM", notify.commands,
                "Edge: run this with the JSON on stdin");
  app.add_option("--notify-secret-file", notify.secret_file,
                 "Edge: sign webhooks with the whsec_ secret in this file")
      ->type_name("FILE");
  AddDuration(app, "--notify-after", notify.after, /*zero_allowed=*/true,
              "How long a cause must last to be told of");
  AddRepeatable(app, "--notify-on", "WHAT", notify.on,
                "Edge: notify only of these, with commas between: blocked, "
                "failed, done, trouble (default all)");
  AddDuration(app, "--notify-remind", notify.remind, /*zero_allowed=*/true,
              "Remind once of a session that is still blocked after this long; "
              "0 is never");
  AddDuration(app, "--notify-max-age", notify.max_age, /*zero_allowed=*/false,
              "How late a notification may still be sent");
  AddRepeatable(
      app, "--notify-allow", "CIDR", notify.allowed_networks,
      "Let notifications reach this network, which need not be public");
  app.add_option("--public-url", notify.public_url,
                 "Where people open the board, for a notification's link and "
                 "for a proxy's origin")
      ->type_name("URL");
}

void AddUplink(CLI::App& app, UplinkOptions& uplink) {
  app.option_defaults()->group("Uplink (an edge publishes to a hosted server)");
  CLI::Option* url =
      app.add_option_function<std::string>(
             "--uplink", [&uplink](const std::string& to) { uplink.url = to; },
             "Its URL, such as https://status.example.com")
          ->type_name("URL");
  const auto add = [&](const char* name, std::string& value, const char* type,
                       const char* help) {
    return app.add_option(name, value, help)->type_name(type)->needs(url);
  };
  add("--uplink-token-file", uplink.token_file, "FILE",
      "Send the token in this file, read afresh for each call, and not that of "
      "`erun-status login`");
  add("--uplink-ca-file", uplink.ca_file, "FILE",
      "Trust only these PEM certificates");
  add("--uplink-name", uplink.name, "NAME",
      "What to publish local/host as; by default the machine's name");
  add("--uplink-owner", uplink.owner, "NAME",
      "Whose the environments are; by default the token's subject");
}

void AddHosted(CLI::App& app, HostedOptions& hosted) {
  app.option_defaults()->group("Hosted mode (PostgreSQL)");
  app.add_option("--database-url", hosted.database_url,
                 "Serve many tenants' environments from this database")
      ->type_name("URL");
  app.add_option("--database-listen-url", hosted.listen_url,
                 "Where to LISTEN, if --database-url is a transaction pooler's")
      ->type_name("URL");
  app.add_option("--database-connections", hosted.connections,
                 "The size of the connection pool")
      ->check(CLI::Range(1, 1000).description(""))
      ->capture_default_str();
  AddDuration(app, "--silent-after", hosted.silent_after,
              /*zero_allowed=*/false,
              "How long an edge may say nothing before it is silent");
  AddDuration(app, "--keep-silent", hosted.keep_silent,
              /*zero_allowed=*/false,
              "How long a silent edge and its sessions are kept");
  app.get_option("--keep-silent")->default_str("7d");
  app.add_option("--tenant-quota", hosted.tenant_quota,
                 "The requests a second that each tenant may make; 0 for any")
      ->check(CLI::Range(0, 1'000'000'000).description(""))
      ->capture_default_str();
}

void AddSessions(CLI::App& app, absl::Duration& keep_ended) {
  app.option_defaults()->group("Sessions");
  AddDuration(app, "--keep-ended", keep_ended, /*zero_allowed=*/false,
              "Delete sessions this long after they end");
  app.get_option("--keep-ended")->default_str("");
}

// Adds to `arguments` the flags that environment variables set, and returns the
// names of those flags.
std::vector<std::string> AddVariables(const CLI::App& app,
                                      std::vector<std::string>& arguments) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option == app.get_version_ptr()) {
      continue;
    }
    for (const std::string& name : option->get_lnames()) {
      const std::vector<std::string> added = ArgumentsFromVariable(
          "--" + name, option->get_items_expected_max() > 1, arguments);
      if (!added.empty()) flags.push_back("--" + name);
      arguments.insert(arguments.begin(), added.begin(), added.end());
    }
  }
  return flags;
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, char** argv) {
  Flags flags;
  CLI::App app(
      "Tells what a development environment and its AI agents are doing, over "
      "gRPC, JSON and MCP.",
      "erun-statusd");
  app.set_version_flag("--version", VersionLine("erun-statusd"));
  const CLI::App* migrate =
      app.add_subcommand("migrate",
                         "Bring the database's schema up to date, then exit")
          ->fallthrough();
  app.footer(
      "Each flag may come from a variable instead: --tls-cert from "
      "ERUN_STATUS_TLS_CERT.");
  app.add_option("--log-format", flags.log_format, "How to write the log")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  app.add_flag(
      "--metrics-by-environment", flags.metrics_by_environment,
      "Name tenants and environments in /metrics, which needs no token");
  AddListening(app, flags);
  AddAccess(app, flags);
  AddEdge(app, flags.edge);
  AddUplink(app, flags.uplink);
  AddHosted(app, flags.hosted);
  AddSessions(app, flags.edge.keep_ended);
  AddEvents(app, flags.events);
  AddNotifications(app, flags.notify);
  std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::vector<std::string> from_variables = AddVariables(app, arguments);
  // CLI11 expects the arguments in reverse order.
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
    flags.migrate = migrate->parsed();
    if (flags.migrate && !flags.is_hosted()) {
      throw CLI::RequiredError("--database-url");
    }
    if (flags.is_hosted() && !flags.migrate &&
        !Trim(flags.edge.bound.environment).empty()) {
      throw CLI::ValidationError(
          "--environment (or ERUN_ENVIRONMENT) is edge-only: a hosted server "
          "can be bound to a --tenant alone");
    }
    if (flags.is_hosted() && flags.uplink.url) {
      throw CLI::ValidationError(
          "--uplink is edge-only, and --database-url (or "
          "ERUN_STATUS_DATABASE_URL) makes this a hosted server");
    }
    if (flags.is_hosted() && !flags.migrate &&
        !(flags.notify.urls.empty() && flags.notify.commands.empty() &&
          flags.notify.secret_file.empty() && flags.notify.on.empty())) {
      throw CLI::ValidationError(
          "--notify, --notify-command, --notify-on and --notify-secret-file "
          "are edge-only: on a hosted server each person subscribes, with "
          "`erun-status notify add`");
    }
  } catch (const CLI::ParseError& error) {
    // Do not print CLI11's message if it may quote a misplaced database URL,
    // which can contain a password.
    if (absl::StrContains(error.what(), "postgres") ||
        absl::StrContains(error.what(), "password=")) {
      std::cerr << "A database's URL goes after --database-url\n";
      return 2;
    }
    // Likewise hide a misplaced notification URL, whose path is a secret.
    if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr &&
        absl::StrContains(error.what(), "://")) {
      std::cerr << "A URL is not after a flag that takes one, such as "
                   "--notify. Each needs its own flag\n";
      return 2;
    }
    if (app.exit(error) == 0) return 0;
    for (const std::string& flag : from_variables) {
      if (absl::StrContains(error.what(), flag)) {
        std::cerr << flag << " was set by " << VariableOf(flag) << '\n';
      }
    }
    return 2;
  }
  // Copy the values that several components need into each one's options.
  // `bound` is the only tenant and environment to serve, if they were given.
  Target& bound = flags.edge.bound;
  bound = {std::string(Trim(bound.tenant)),
           std::string(Trim(bound.environment))};
  flags.uplink.bound = bound;
  flags.notify.silent_after = flags.hosted.silent_after;
  flags.auth.tenant = bound.tenant;
  flags.hosted.keep_events = flags.events.keep;
  flags.hosted.keep_ended = flags.edge.keep_ended;
  flags.auth.environment = bound.environment;
  flags.auth.hosted = flags.is_hosted();
  return flags;
}

}  // namespace erun::status
