#ifndef SERVER_TRANSPORT_ERROR_DETAILS_H_
#define SERVER_TRANSPORT_ERROR_DETAILS_H_

#include "absl/status/status.h"
#include "google/rpc/status.pb.h"

namespace erun::status {

// Returns an error as gRPC and its kin carry it, with its reason as ErrorInfo.
google::rpc::Status DetailsOf(const absl::Status& error);

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_ERROR_DETAILS_H_
