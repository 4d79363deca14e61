// Finds the data files that our libraries need and a system may lack.
#ifndef SERVER_BASE_BUNDLED_FILES_H_
#define SERVER_BASE_BUNDLED_FILES_H_

namespace erun::status {

// Where TZDIR or SSL_CERT_FILE is unset, points it at the system's time zones
// or certificate authorities, else at the package's copy. Call it first in
// main, since it changes the environment.
void UseBundledFiles();

}  // namespace erun::status

#endif  // SERVER_BASE_BUNDLED_FILES_H_
