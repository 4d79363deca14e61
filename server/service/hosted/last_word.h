// From what an edge last published to what it would answer now.
#ifndef SERVER_SERVICE_HOSTED_LAST_WORD_H_
#define SERVER_SERVICE_HOSTED_LAST_WORD_H_

#include "absl/status/status.h"
#include "erun/status/v1/service.pb.h"
#include "server/store/postgres/publications.h"

namespace erun::status {

// Each fails only as a live edge did. With no edge or a silent one, the state
// is unknown.
absl::Status Answer(postgres::LastWord word, bool preview,
                    v1::EnvironmentReadModel* model);
absl::Status Answer(postgres::LastWord word, bool preview,
                    v1::Explanation* explanation);

}  // namespace erun::status

#endif  // SERVER_SERVICE_HOSTED_LAST_WORD_H_
