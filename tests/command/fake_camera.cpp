// Preloaded, this makes /dev/zero a V4L2 camera of 80x32 pixels, for GStreamer's own v4l2src.
// CAMERA_FOURCC is its one format, and the file CAMERA_FRAME holds its every frame.
#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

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

// Returns false for a request that it does not know, or an index past the first.
bool answer(unsigned request, void* argument) {
  const char* name = setting("CAMERA_FOURCC");
  const unsigned fourcc = v4l2_fourcc(name[0], name[1], name[2], name[3]);
  const unsigned row = kWidth * (fourcc == V4L2_PIX_FMT_YUYV ? 2 : 1);
  switch (request) {
    case VIDIOC_QUERYCAP:
      static_cast<v4l2_capability*>(argument)->capabilities =
          V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_READWRITE;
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
    default: return false;
  }
}

}  // namespace

extern "C" int ioctl(int file, unsigned long request, void* argument) {
  if (!is_camera(file)) {
    return int(syscall(SYS_ioctl, file, request, argument));
  }
  const bool answered = answer(unsigned(request), argument);
  errno = EINVAL;
  return answered ? 0 : -1;
}

extern "C" ssize_t read(int fd, void* buf, size_t nbytes) {
  if (!is_camera(fd)) {
    return syscall(SYS_read, fd, buf, nbytes);
  }
  const int frame = open(setting("CAMERA_FRAME"), O_RDONLY);
  const ssize_t count = syscall(SYS_read, frame, buf, nbytes);
  close(frame);
  return count;
}
