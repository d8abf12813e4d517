/* Preloaded into an OpenXR program, this gives it an uneven update: 0 to 8 ms before it locates the head. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <unistd.h>

typedef int32_t (*LocateViews)(void *, const void *, void *, uint32_t, uint32_t *, void *);

int32_t xrLocateViews(void *session, const void *info, void *state, uint32_t room, uint32_t *count, void *views) {
  static unsigned frame;
  usleep(++frame * 4944 % 8000);
  return ((LocateViews)dlsym(RTLD_NEXT, "xrLocateViews"))(session, info, state, room, count, views);
}
