#ifndef SERVER_HOME_PANE_H_
#define SERVER_HOME_PANE_H_

#include <string>

#include "server/home/json.h"

namespace erun::status {

// Where an agent runs in a terminal multiplexer. All is empty if it does not.
struct Pane {
  // Each deals with the member `terminal` of an object.
  static Pane ReadFrom(const JsonObject& json) {
    const JsonObject pane = json.Object("terminal").value_or(JsonObject());
    return {pane.String("multiplexer"), pane.String("socket"),
            pane.String("pane")};
  }
  JsonBuilder& WriteTo(JsonBuilder& json) const {
    if (multiplexer.empty()) return json;
    return json.Object("terminal", JsonBuilder()
                                       .String("multiplexer", multiplexer)
                                       .String("socket", socket)
                                       .String("pane", id));
  }

  bool operator==(const Pane&) const = default;

  std::string multiplexer;
  std::string socket;
  std::string id;
};

}  // namespace erun::status

#endif  // SERVER_HOME_PANE_H_
