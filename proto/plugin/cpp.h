// Writes a file's C++: the JSON encoders and, for a service, the route table.
#ifndef PROTO_PLUGIN_CPP_H_
#define PROTO_PLUGIN_CPP_H_

#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/printer.h"

namespace erun::json::plugin {

void PrintHeader(const google::protobuf::FileDescriptor& file,
                 google::protobuf::io::Printer& out);
void PrintSource(const google::protobuf::FileDescriptor& file,
                 google::protobuf::io::Printer& out);

}  // namespace erun::json::plugin

#endif  // PROTO_PLUGIN_CPP_H_
