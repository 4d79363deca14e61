// The board's files, compiled into the server.
#ifndef SERVER_TRANSPORT_BOARD_ASSETS_H_
#define SERVER_TRANSPORT_BOARD_ASSETS_H_

#include <span>
#include <string_view>

namespace erun::status {

struct Asset {
  std::string_view path;  // As requested: "/", "/board.js".
  std::string_view content_type;
  std::string_view body;
};

// They hold no data, so they need no token.
std::span<const Asset> BoardAssets();

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_BOARD_ASSETS_H_
