// Tells ThreadSanitizer the order that GThreadPool promises, and no more: a task starts after its
// push, and a free that waits returns after its tasks. The linker's --wrap puts these in place.
#include <glib.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void __tsan_acquire(void* address);
void __tsan_release(void* address);
decltype(g_thread_pool_new) __real_g_thread_pool_new;
decltype(g_thread_pool_push) __real_g_thread_pool_push;
decltype(g_thread_pool_free) __real_g_thread_pool_free;

struct Tasks {
  GFunc function;
  gpointer user_data;
};

// Each push has an address of its own, or a late task would seem to follow later pushes too.
struct Task {
  gpointer data;
};

GThreadPool* __wrap_g_thread_pool_new(GFunc function, gpointer user_data, gint threads,
                                      gboolean exclusive, GError** error) {
  const GFunc run = [](gpointer pushed, gpointer pool) {
    __tsan_acquire(pushed);
    const Task task = *static_cast<Task*>(pushed);
    delete static_cast<Task*>(pushed);
    const Tasks& tasks = *static_cast<Tasks*>(pool);
    tasks.function(task.data, tasks.user_data);
    __tsan_release(pool);
  };
  return __real_g_thread_pool_new(run, new Tasks{function, user_data}, threads, exclusive, error);
}

gboolean __wrap_g_thread_pool_push(GThreadPool* pool, gpointer data, GError** error) {
  auto* task = new Task{data};
  __tsan_release(task);
  return __real_g_thread_pool_push(pool, task, error);
}

void __wrap_g_thread_pool_free(GThreadPool* pool, gboolean immediate, gboolean wait) {
  auto* tasks = static_cast<Tasks*>(pool->user_data);
  __real_g_thread_pool_free(pool, immediate, wait);
  if (wait) {
    __tsan_acquire(tasks);
    delete tasks;
  }
}
}
// NOLINTEND(bugprone-reserved-identifier)
