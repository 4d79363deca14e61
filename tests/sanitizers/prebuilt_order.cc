// Abseil and gRPC come prebuilt, so ThreadSanitizer cannot see how they order
// threads, and would take all that they guard for races. These stand in for the
// libraries' functions, and tell it what each one does.
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>

#include <utility>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"

extern "C" void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" void AnnotateIgnoreReadsEnd(const char* file, int line);

namespace {

// Returns the library's own version of the function that calls this.
[[gnu::noinline]] void* Original() {
  Dl_info caller;
  dladdr(__builtin_return_address(0), &caller);
  return dlsym(RTLD_NEXT, caller.dli_sname);
}

// A mutex tests other threads' conditions on whichever thread is inside it.
template <typename Result = void, typename... Arguments>
Result Call(void* function, Arguments... arguments) {
  struct Unchecked {
    Unchecked() { AnnotateIgnoreReadsBegin(__FILE__, __LINE__); }
    ~Unchecked() { AnnotateIgnoreReadsEnd(__FILE__, __LINE__); }
  } unchecked;
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

bool Acquired(const void* lock, bool result = true) {
  __tsan_acquire(const_cast<void*>(lock));
  return result;
}

using absl::synchronization_internal::KernelTimeout;

}  // namespace

// A build under TSan calls this, and the library, built without it, has none.
#ifdef ABSL_HAVE_THREAD_SANITIZER
void absl::Mutex::Dtor() {}
#endif

void absl::Mutex::lock() {
  static void* const kOriginal = Original();
  Call(kOriginal, this);
  Acquired(this);
}

void absl::Mutex::lock_shared() {
  static void* const kOriginal = Original();
  Call(kOriginal, this);
  Acquired(this);
}

bool absl::Mutex::try_lock() {
  static void* const kOriginal = Original();
  return Call<bool>(kOriginal, this) && Acquired(this);
}

void absl::Mutex::unlock() {
  static void* const kOriginal = Original();
  __tsan_release(this);
  Call(kOriginal, this);
}

void absl::Mutex::unlock_shared() {
  static void* const kOriginal = Original();
  __tsan_release(this);
  Call(kOriginal, this);
}

bool absl::Mutex::AwaitCommon(const Condition& condition, KernelTimeout limit) {
  static void* const kOriginal = Original();
  __tsan_release(this);
  return Acquired(this, Call<bool>(kOriginal, this, &condition, limit));
}

bool absl::Mutex::LockWhenCommon(const Condition& condition,
                                 KernelTimeout limit, bool write) {
  static void* const kOriginal = Original();
  return Acquired(this, Call<bool>(kOriginal, this, &condition, limit, write));
}

bool absl::CondVar::WaitCommon(Mutex* mutex, KernelTimeout limit) {
  static void* const kOriginal = Original();
  __tsan_release(mutex);
  return Acquired(mutex, Call<bool>(kOriginal, this, mutex, limit));
}

void absl::Notification::Notify() {
  static void* const kOriginal = Original();
  __tsan_release(&notified_yet_);
  Call(kOriginal, this);
}

void absl::Notification::WaitForNotification() const {
  static void* const kOriginal = Original();
  Call(kOriginal, this);
  Acquired(&notified_yet_);
}

void absl::status_internal::StatusRep::Unref() const {
  static void* const kOriginal = Original();
  __tsan_release(const_cast<StatusRep*>(this));
  Acquired(this);
  Call(kOriginal, this);
}

// An operation that one thread starts, another may complete.
grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops,
                                      size_t nops, void* tag, void* reserved) {
  static void* const kOriginal = Original();
  __tsan_release(tag);
  return Call<grpc_call_error>(kOriginal, call, ops, nops, tag, reserved);
}

struct grpc_cq_completion;

// NOLINTNEXTLINE(readability-identifier-naming): gRPC's own name.
void grpc_cq_end_op(grpc_completion_queue* queue, void* tag, absl::Status error,
                    void (*done)(void*, grpc_cq_completion*), void* argument,
                    grpc_cq_completion* storage, bool internal) {
  static void* const kOriginal = Original();
  Acquired(tag);
  // Not through Call(), since our own code may run inside it.
  reinterpret_cast<decltype(&grpc_cq_end_op)>(kOriginal)(
      queue, tag, std::move(error), done, argument, storage, internal);
}
