#ifndef TENURE_LIB_ELECTOR_TASK_THREAD_H_
#define TENURE_LIB_ELECTOR_TASK_THREAD_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace tenure::internal {

// Runs tasks in order, away from whoever posts them. Behind a task that blocks,
// the oldest are dropped, so that memory stays bounded.
class TaskThread {
 public:
  TaskThread() : thread_([this] { Run(); }) {}

  // Runs what is left first.
  ~TaskThread() {
    Post(nullptr);
    thread_.join();
  }

  void Post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    if (tasks_.size() == kMaxWaiting) tasks_.pop_front();
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }

 private:
  static constexpr size_t kMaxWaiting = 256;

  std::function<void()> Take() {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [this] { return !tasks_.empty(); });
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  void Run() {
    while (const std::function<void()> task = Take()) task();
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  std::thread thread_;
};

}  // namespace tenure::internal

#endif  // TENURE_LIB_ELECTOR_TASK_THREAD_H_
