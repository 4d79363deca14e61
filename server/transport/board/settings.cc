#include "server/transport/board/settings.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/runtime/json_writer.h"
#include "server/base/text.h"

namespace erun::status {
namespace {

absl::Status Invalid(std::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat("--board-client-id: ", problem));
}

std::string_view OriginOf(std::string_view url) {
  return url.substr(0, url.find_first_of("/?#;, \t\r\n", url.find("//") + 2));
}

}  // namespace

std::string BoardSettings::Module() const {
  json::Writer out;
  out.Raw("{");
  out.Key("hosted");
  out.Bool(hosted);
  if (sign_in) {
    out.Raw(R"("signIn":{)");
    for (const auto& [key, value] : {std::pair("issuer", sign_in->issuer),
                                     {"clientId", sign_in->client_id},
                                     {"scope", sign_in->scope},
                                     {"audience", sign_in->audience}}) {
      out.Key(key);
      out.String(value);
    }
    out.Close('}');
  }
  out.Close('}');
  return absl::StrCat("export const SETTINGS = ", out.json(), ";\n");
}

std::string BoardSettings::Headers() const {
  return absl::StrCat(
      "Content-Security-Policy: default-src 'self'; ",
      sign_in
          ? absl::StrCat("connect-src 'self' ", OriginOf(sign_in->issuer), "; ")
          : "",
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n"
      "Referrer-Policy: no-referrer\r\n");
}

absl::StatusOr<SignIn> ResolveSignIn(std::string_view client,
                                     std::string_view scope,
                                     const Authenticator& authenticator) {
  std::vector<std::string> issuers = authenticator.oidc_issuers();
  if (issuers.empty()) {
    return Invalid("signing in needs a --trusted-issuer that is an OIDC URL");
  }
  const std::string choices = absl::StrJoin(issuers, ", ");
  if (absl::StrContains(client, "://") && absl::StrContains(client, '=')) {
    std::erase_if(issuers, [client](const std::string& issuer) {
      return !client.starts_with(issuer + '=');
    });
    client.remove_prefix(client.find('=') + 1);
  }
  if (issuers.size() != 1) {
    return Invalid("write ISSUER=ID, where ISSUER is one of " + choices);
  }
  if (Trim(client).empty()) return Invalid("the id is empty");
  return SignIn{issuers.front(), std::string(Trim(client)), std::string(scope),
                authenticator.audience()};
}

}  // namespace erun::status
