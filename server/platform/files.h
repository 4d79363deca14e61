#ifndef SERVER_PLATFORM_FILES_H_
#define SERVER_PLATFORM_FILES_H_

#include <cstdint>
#include <string>

namespace erun::status {

// Swaps two files' names at once. Returns false if that cannot be done here.
bool ExchangeFiles(const std::string& one, const std::string& other);

// Whether files here can change without this kernel's knowing.
bool IsOnRemoteFileSystem(const std::string& path);

// Locks one byte of a file that is open for writing, against every other
// opening of it, until the descriptor closes. Returns false and sets errno, to
// EAGAIN if the byte is locked already.
bool TryLockByte(int descriptor, int64_t offset);

}  // namespace erun::status

#endif  // SERVER_PLATFORM_FILES_H_
