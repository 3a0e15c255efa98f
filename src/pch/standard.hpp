// Precompiled, because parsing these takes much of the build. Each file still includes its own.
// The core does without, as GCC 12 crashes on Arm's SVE behind a precompiled header.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <sstream>
#include <thread>
#include <vector>
