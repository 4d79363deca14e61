#ifndef SERVER_TRANSPORT_MCP_MCP_STDIO_H_
#define SERVER_TRANSPORT_MCP_MCP_STDIO_H_

#include "server/service/service.h"

namespace erun::status {

// Answers MCP messages from stdin on stdout, one a line, as the local user.
// Returns once the input has ended and every request is answered.
void ServeMcpOnStdio(Service& service);

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_MCP_MCP_STDIO_H_
