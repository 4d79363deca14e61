#ifndef CLIENT_CLI_RENDER_PRINT_H_
#define CLIENT_CLI_RENDER_PRINT_H_

#include <iostream>
#include <string_view>

#include "client/cli/render/text.h"
#include "proto/runtime/json_writer.h"

namespace erun::status::cli {

// Prints what json::Encode() gave, laid out as erun does.
inline void PrintJson(std::string_view compact) {
  std::cout << InertJson(json::Indent(compact));
}

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_RENDER_PRINT_H_
