// Preloaded, this makes /dev/zero a V4L2 camera of 80x32 pixels, for FFmpeg and for v4l2src.
// CAMERA_FOURCC is its one format, and the file CAMERA_FRAME holds its every frame.
#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <deque>
#include <mutex>

namespace {

constexpr unsigned kWidth = 80;
constexpr unsigned kHeight = 32;

const char* setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) {
    std::abort();
  }
  return value;
}

bool is_camera(int file) {
  struct stat opened {};
  struct stat zero {};
  return fstat(file, &opened) == 0 && S_ISCHR(opened.st_mode) && stat("/dev/zero", &zero) == 0 &&
         opened.st_rdev == zero.st_rdev;
}

constexpr unsigned kBuffers = 4;

// Returns false if none is queued. Frames come at 25 a second by their times, and at once in fact.
bool exchange_buffer(unsigned request, v4l2_buffer& buffer, unsigned size) {
  static std::mutex mutex;
  static std::deque<unsigned> queued;
  static unsigned frames = 0;
  const std::lock_guard lock(mutex);
  if (request == VIDIOC_QBUF) {
    queued.push_back(buffer.index);
  } else if (request == VIDIOC_DQBUF) {
    if (queued.empty() || std::getenv("CAMERA_IS_SILENT") != nullptr) {
      return false;
    }
    buffer.index = queued.front();
    queued.pop_front();
    buffer.timestamp = {1 + frames / 25, frames % 25 * 40'000L};
    buffer.sequence = frames++;
    buffer.field = V4L2_FIELD_NONE;
  }
  buffer.length = buffer.bytesused = size;
  buffer.m.offset = 0;
  return true;
}

// Returns false for a request that it does not know, or an index past the first.
bool answer(unsigned request, void* argument) {
  const char* name = setting("CAMERA_FOURCC");
  const unsigned fourcc = v4l2_fourcc(name[0], name[1], name[2], name[3]);
  const unsigned row = kWidth * (fourcc == V4L2_PIX_FMT_YUYV ? 2 : 1);
  switch (request) {
    case VIDIOC_QUERYCAP:
      static_cast<v4l2_capability*>(argument)->capabilities =
          V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      return true;
    case VIDIOC_ENUMINPUT: return static_cast<v4l2_input*>(argument)->index == 0;
    case VIDIOC_ENUM_FMT:
      static_cast<v4l2_fmtdesc*>(argument)->pixelformat = fourcc;
      return static_cast<v4l2_fmtdesc*>(argument)->index == 0;
    case VIDIOC_ENUM_FRAMESIZES:
      static_cast<v4l2_frmsizeenum*>(argument)->type = V4L2_FRMSIZE_TYPE_DISCRETE;
      static_cast<v4l2_frmsizeenum*>(argument)->discrete = {kWidth, kHeight};
      return static_cast<v4l2_frmsizeenum*>(argument)->index == 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
    case VIDIOC_TRY_FMT: {
      v4l2_pix_format& format = static_cast<v4l2_format*>(argument)->fmt.pix;
      format = {};
      format.width = kWidth;
      format.height = kHeight;
      format.pixelformat = fourcc;
      format.field = V4L2_FIELD_NONE;
      format.bytesperline = row;
      format.sizeimage = row * kHeight;
      format.colorspace = V4L2_COLORSPACE_SRGB;
      return true;
    }
    case VIDIOC_REQBUFS: {
      auto& asked = *static_cast<v4l2_requestbuffers*>(argument);
      asked.count = asked.count > 0 ? kBuffers : 0;
      return asked.memory == V4L2_MEMORY_MMAP;
    }
    case VIDIOC_QUERYBUF:
    case VIDIOC_QBUF:
    case VIDIOC_DQBUF:
      return exchange_buffer(request, *static_cast<v4l2_buffer*>(argument), row * kHeight);
    case VIDIOC_G_INPUT: *static_cast<int*>(argument) = 0; return true;
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF: return true;
    default: return false;
  }
}

}  // namespace

extern "C" int ioctl(int file, unsigned long request, void* argument) {
  if (!is_camera(file)) {
    return int(syscall(SYS_ioctl, file, request, argument));
  }
  const bool answered = answer(unsigned(request), argument);
  errno = unsigned(request) == VIDIOC_DQBUF ? EAGAIN : EINVAL;
  return answered ? 0 : -1;
}

// Every buffer is the one file.
extern "C" void* mmap64(void* addr, size_t len, int prot, int flags, int fd,
                        off_t offset) noexcept {
  const int frame = is_camera(fd) ? open(setting("CAMERA_FRAME"), O_RDONLY) : -1;
  const long mapped = frame >= 0 ? syscall(SYS_mmap, addr, len, prot, MAP_PRIVATE, frame, 0)
                                 : syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
  if (frame >= 0) {
    close(frame);
  }
  return reinterpret_cast<void*>(mapped);
}
