// Writes to standard error without waiting for whoever reads it.

#ifndef TENURE_LIB_KUBE_LOG_H_
#define TENURE_LIB_KUBE_LOG_H_

#include <string>
#include <string_view>

namespace tenure::kube {

// Writes control characters (C0, DEL and C1) and bytes that are not UTF-8 as
// \xNN, so that the result is one line that no terminal acts on.
std::string EscapeControls(std::string_view text);

// Queues `bytes` for a thread that writes them in order. While the reader is
// stalled, only the newest are kept.
void WriteToStandardError(std::string bytes);

// Queues "tenure: " and `line`, escaped.
void LogToStandardError(const std::string& line);

// Waits for the queue to empty, but not for a reader that has stalled. Call it
// before the process exits.
void FlushStandardError();

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_LOG_H_
