// Types that every part of the core shares. Units are metres, nanoseconds and bytes; Z is up.
#ifndef WAYFAR_BASE_H
#define WAYFAR_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WF_VERSION_MAJOR 0
#define WF_VERSION_MINOR 2
#define WF_VERSION_PATCH 0
// For comparisons: 1.2.3 is 10203.
#define WF_VERSION (WF_VERSION_MAJOR * 10000 + WF_VERSION_MINOR * 100 + WF_VERSION_PATCH)

// Marks what a shared library exports. Define WF_SHARED to use one on Windows, as CMake's target does.
#if defined(_WIN32) && defined(WF_EXPORTS)
#define WF_API __declspec(dllexport)
#elif defined(_WIN32) && defined(WF_SHARED)
#define WF_API __declspec(dllimport)
#elif defined(__GNUC__) && defined(WF_EXPORTS)
#define WF_API __attribute__((visibility("default")))
#else
#define WF_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

// No limit, for a count. For a limit that is a double, use INFINITY.
#define WF_UNLIMITED 2147483647
// No coordinate, and no finite length, may be larger.
#define WF_MAX_COORDINATE_M 1e10

// A call that returns anything but WF_OK has changed nothing, unless its contract says otherwise.
typedef enum wf_status {
    WF_OK,
    WF_FAILED,        // what a host reports for a load that went wrong
    WF_INVALID,       // an argument is out of range or not a number
    WF_STALE,         // the source or ticket has ended
    WF_OUT_OF_MEMORY, // the allocator refused
    WF_TOO_MANY       // a stated limit would be passed
} wf_status;

// A short, static description.
WF_API const char *wf_status_text(wf_status status);

typedef struct wf_vec3 {
    double x, y, z;
} wf_vec3;

typedef struct wf_box {
    wf_vec3 low, high;
} wf_box;

// `allocate` returns memory aligned as malloc's is, or NULL. `release` gets the size that was asked for.
typedef struct wf_allocator {
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *memory, size_t bytes);
    void *user;
} wf_allocator;

// malloc and free.
WF_API wf_allocator wf_default_allocator(void);

#ifdef __cplusplus
}
#endif
#endif
