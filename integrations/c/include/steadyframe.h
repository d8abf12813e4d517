// Steadyframe's clock, pacer, gate and trace. See docs/c-api.md.
//
// Times are nanoseconds. A structure of all zeros holds the defaults. A pointer may be null only where that is said;
// anywhere else, null gives SF_STATUS_NULL.
//
// Generated from the Rust source: STEADYFRAME_BLESS=1 cargo test -p steadyframe-c

#ifndef STEADYFRAME_H
#define STEADYFRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The version of this interface. It rises when a structure or a call changes.
#define SF_ABI_VERSION 2

// How a call went. For any but the first, `sf_last_error` has a message.
typedef enum SfStatus {
  // It was done.
  SF_STATUS_OK = 0,
  // The app was paused or the host failed, so the frame has been ended undrawn. Go on with `sf_loop_step`.
  SF_STATUS_FRAME_ENDED = 1,
  // The gate is closed. Keep the work and ask again.
  SF_STATUS_GATE_CLOSED = 2,
  // The gate will not open again.
  SF_STATUS_GATE_SHUT_DOWN = 3,
  // A pointer or a needed callback was null. Nothing was done.
  SF_STATUS_NULL = -1,
  // A value was out of range. Nothing was done.
  SF_STATUS_ARGUMENT = -2,
  // The call came out of order, from a callback, or during another call on the same loop. Nothing was done.
  SF_STATUS_ORDER = -3,
  // The trace could not be written, and has been closed. The loop can go on.
  SF_STATUS_FILE = -4,
  // The host is lost, or gave an answer that has no meaning.
  SF_STATUS_HOST = -5,
  // A fault in the library. The loop that met it can only be destroyed.
  SF_STATUS_PANIC = -6,
} SfStatus;

// What to do next.
typedef enum SfStepKind {
  // Update, encode, latch and submit `frame`.
  SF_STEP_KIND_FRAME = 0,
  // Come back at `until_ns`. Coming back sooner does no harm.
  SF_STEP_KIND_WAIT = 1,
  // The app's state has become `lifecycle`.
  SF_STEP_KIND_LIFECYCLE = 2,
  // The host has ended the loop.
  SF_STEP_KIND_EXIT = 3,
} SfStepKind;

// Where a prediction came from.
typedef enum SfSource {
  // A compositor or a display link.
  SF_SOURCE_PREDICTED = 0,
  // The refreshes or presented times that the display reported.
  SF_SOURCE_FEEDBACK = 1,
  // A guess from when the frame was taken, which is always snapped to the refresh grid.
  SF_SOURCE_ESTIMATED = 2,
} SfSource;

// What came of a take.
typedef enum SfTake {
  // A frame is open.
  SF_TAKE_FRAME = 0,
  // None was taken, since the last one had this refresh. Ask again at `retry_ns`.
  SF_TAKE_NOT_BEFORE = 1,
  // None was taken for another reason, such as a full queue. Ask again at `retry_ns`.
  SF_TAKE_BUSY = 2,
  // One was taken, and the platform cancelled it before it had a time. It needs no end.
  SF_TAKE_CANCELLED = 3,
} SfTake;

// When the head is read and the frame submitted.
typedef enum SfWait {
  // As late as is safe.
  SF_WAIT_AUTO = 0,
  // At the host's advised input time, whatever the load.
  SF_WAIT_ALWAYS = 1,
  // As soon as the frame is encoded.
  SF_WAIT_NEVER = 2,
} SfWait;

// How many refreshes a frame gets.
typedef enum SfPacing {
  // One, or up to four when fewer pixels are not enough.
  SF_PACING_AUTO = 0,
  // One, even if refreshes are then lost.
  SF_PACING_FULL = 1,
  // Two.
  SF_PACING_HALF = 2,
} SfPacing;

// Whether the app is seen, and whether it may use the GPU. In all but the first, game time stands still.
typedef enum SfLifecycle {
  // Frames are drawn.
  SF_LIFECYCLE_ACTIVE = 0,
  // Nobody sees the app. Loading goes on.
  SF_LIFECYCLE_HIDDEN = 1,
  // The system is about to forbid GPU work. The gate is closed.
  SF_LIFECYCLE_INACTIVE = 2,
  // The system forbids GPU work.
  SF_LIFECYCLE_BACKGROUND = 3,
  // The session or the device is gone. Destroy the loop and make another.
  SF_LIFECYCLE_LOST = 4,
} SfLifecycle;

// Turns predictions into posed times. One thread at a time may use it.
typedef struct SfClock SfClock;

// A handle on a gate, which says whether GPU work may be sent. Any thread may use it.
typedef struct SfGate SfGate;

// Takes frames from a host, paces them, and ends every one.
typedef struct SfLoop SfLoop;

// Leave to use the GPU's queue. Release it once the work is submitted: a close waits for it.
typedef struct SfPermit SfPermit;

// A frame's times, as the platform gave them. The clock checks them.
typedef struct SfPrediction {
  // When the frame will be shown.
  int64_t predicted_ns;
  // The frame interval that came with it, or 0.
  int64_t reported_period_ns;
  // The refresh period that the platform declares, or 0.
  int64_t display_period_ns;
  // An `SfSource`.
  uint32_t source;
  // The display refreshes when a frame is ready.
  bool variable_refresh;
} SfPrediction;

// What the clock is told of one frame.
typedef struct SfClockInput {
  // The platform's times.
  struct SfPrediction prediction;
  // How long after its prediction you mean the frame to land.
  int64_t landing_ns;
  // The refreshes that you meant to lie between the last frame and this one. 0 is taken as 1.
  uint32_t cadence;
  // It is the first frame after a pause.
  bool resumed;
} SfClockInput;

// What the clock made of a frame.
typedef struct SfTick {
  // The instant to pose everything for.
  int64_t posed_ns;
  // The game time that passed.
  int64_t delta_ns;
  // The sum of all deltas.
  int64_t game_time_ns;
  // One refresh, or 0 while it is unknown.
  int64_t period_ns;
  // The refreshes lost beyond the cadence.
  uint32_t skipped;
  // The timeline broke with no notice.
  bool is_break;
  // The prediction was rubbish, and the frame is posed one period after the last.
  bool rejected;
} SfTick;

// The answer to a take.
typedef struct SfOffer {
  // An `SfTake`.
  uint32_t take;
  // When to ask again, if no frame was taken.
  int64_t retry_ns;
  // The frame's times.
  struct SfPrediction prediction;
  // When the GPU has to be done for the prediction to hold, or 0.
  int64_t deadline_ns;
  // When the platform advises reading the head, or 0.
  int64_t input_time_ns;
  // Nobody will see the frame. The loop ends it undrawn.
  bool unseen;
} SfOffer;

// How to end the open frame.
typedef struct SfEnding {
  // The instant that the head was, or would have been, posed for.
  int64_t posed_ns;
  // The share of the pixels that were drawn.
  float pixels;
  // Its GPU work was submitted. If not, end it with no picture, by the platform's rules.
  bool drawn;
  // The GPU may be used, as for a cleared present.
  bool may_use_gpu;
} SfEnding;

// What became of an ended frame.
typedef struct SfEnded {
  // The platform's last word on when it will be shown, or 0.
  int64_t final_predicted_ns;
  // The platform had cancelled it.
  bool cancelled;
} SfEnded;

// The platform's state at one instant.
typedef struct SfHostState {
  // An `SfLifecycle`.
  uint32_t lifecycle;
  // No frame can be taken: the session or layer does not run.
  bool stopped;
  // The platform or the user has ended the app.
  bool exiting;
} SfHostState;

// The fate of a drawn frame.
typedef struct SfShown {
  // The number that it was taken under.
  uint64_t frame;
  // When it first reached the display, or 0 if it never did.
  int64_t shown_ns;
} SfShown;

// Your platform. It translates calls and decides nothing.
//
// The callbacks run inside calls on the loop, and get their results zeroed. They must not throw, jump out or call the
// loop. Only `take` and `end` are needed.
typedef struct SfHost {
  // Passed to each callback.
  void *user;
  // Takes frame number `frame`. It may block only if `owns_wait`.
  void (*take)(void *user, uint64_t frame, struct SfOffer *offer);
  // Ends the open frame. It is called exactly once for each, also when the loop is destroyed.
  void (*end)(void *user, const struct SfEnding *ending, struct SfEnded *ended);
  // Gives the state. It is called several times a frame. Without it, the app is always active.
  void (*state)(void *user, struct SfHostState *state);
  // Gives the next drawn frame whose fate is known, oldest first, or false if there is none.
  bool (*next_shown)(void *user, struct SfShown *shown);
  // The present instant on the timeline of the predictions. Without it, that timeline is `sf_now`'s.
  int64_t (*now)(void *user);
  // Blocks until an instant. Without it, the loop sleeps by the system's clock.
  void (*sleep_until)(void *user, int64_t instant_ns);
  // The runtime blocks the take until it wants the next frame, as OpenXR's does.
  bool owns_wait;
  // Until it is `stopped`, frames have to be taken and ended even if none is drawn, as on OpenXR.
  bool frames_while_paused;
  // You close and open the gate yourself, from the system's notifications. If not, the loop does, by `state`.
  bool keeps_gate;
  // With `owns_wait`, the `runtimeName` from `xrGetInstanceProperties`, or null. The pacer knows how some runtimes
  // behave. It is read only while the loop is created.
  const char *runtime_name;
} SfHost;

// When a frame will be shown. Pose everything for this, never for the clock on the wall.
typedef struct SfFrame {
  // The count of frames taken, from 1.
  uint64_t index;
  // The instant that objects and head are posed for, on the host's timeline.
  int64_t presentation_ns;
  // The game time since the frame before: 0 on the first, and after a pause.
  int64_t delta_ns;
  // The sum of all deltas. Sample animations at it.
  int64_t game_time_ns;
  // One refresh.
  int64_t period_ns;
  // The refreshes lost since the frame before, beyond the cadence.
  uint32_t skipped;
  // The share of the full resolution's pixels to draw.
  float pixels;
} SfFrame;

// The result of a step.
typedef struct SfStep {
  // Which of the other fields counts.
  enum SfStepKind kind;
  // An `SfLifecycle`.
  uint32_t lifecycle;
  // An instant on the host's timeline.
  int64_t until_ns;
  // The frame that is now open.
  struct SfFrame frame;
} SfStep;

// The GPU's work on one frame.
typedef struct SfGpuReport {
  // The frame's `index`.
  uint64_t frame;
  // When the GPU began it, on the host's timeline.
  int64_t start_ns;
  // When it ended it.
  int64_t end_ns;
  // Each pass's length, in the order of `sf_loop_start_trace`'s names. Negative if it did not run. It may be null.
  const int64_t *pass_ns;
  // How many there are, up to 16.
  size_t pass_count;
} SfGpuReport;

// The pacer's switches.
typedef struct SfPacerSettings {
  // An `SfWait`.
  uint32_t wait;
  // An `SfPacing`.
  uint32_t pacing;
  // The least share of the pixels, up to 1, if you draw each frame at its `pixels`. At 0 the resolution is fixed.
  float min_pixels;
  // The most frames a second, or 0 for no cap.
  float max_fps;
  // Keep a margin for ordinary noise only, and add no latency for spikes and swings.
  bool prefer_latency;
} SfPacerSettings;

// The loop's account, and what the pacer is doing.
typedef struct SfStats {
  // Frames taken from the host.
  uint64_t taken;
  // Ended with a picture.
  uint64_t drawn;
  // Ended with none.
  uint64_t undrawn;
  // Taken back by the host.
  uint64_t cancelled;
  // Refreshes lost beyond the cadence.
  uint64_t skipped;
  // Frames whose prediction was revised.
  uint64_t revisions;
  // Frames whose GPU work ended late, or -1 if the host gives no deadlines.
  int64_t deadline_misses;
  // Steps in which posed time and shown time differ by over 1 ms, or -1 if the host gives no shown times.
  int64_t hops;
  // How long after its prediction the last frame was meant to land.
  int64_t landing_ns;
  // The refreshes to a frame.
  uint32_t cadence;
  // The share of the pixels.
  float pixels;
  // Drawn frames that were not first shown at the refresh that they were posed for: late, early or never.
  uint64_t missed;
  // The host gives no shown times, so `missed` is an estimate.
  bool missed_is_estimate;
} SfStats;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's `SF_ABI_VERSION`, to compare with the header's.
uint32_t sf_abi_version(void);

// The system's monotonic clock, which a host with no `now` of its own runs on.
enum SfStatus sf_now(int64_t *now_ns);

// Makes a clock. A loop has its own.
enum SfStatus sf_clock_create(struct SfClock **clock);

// Gives the next frame's time.
enum SfStatus sf_clock_tick(struct SfClock *clock, const struct SfClockInput *input, struct SfTick *tick);

// Frees a clock. It may be null.
void sf_clock_destroy(struct SfClock *clock);

// The update is done. Acquire your target and encode, unless this gives `SF_STATUS_FRAME_ENDED`.
enum SfStatus sf_frame_updated(const struct SfLoop *frames);

// The GPU's commands are finished, and wait for their submit.
enum SfStatus sf_frame_encoded(const struct SfLoop *frames);

// Sleeps until the pacer's instant. Then read the head and submit, unless this gives `SF_STATUS_FRAME_ENDED`.
//
// The frame holds a permit from the gate, so it needs no other.
enum SfStatus sf_frame_latch(const struct SfLoop *frames);

// The GPU has the frame's work. The host's `end` presents it.
enum SfStatus sf_frame_submitted(const struct SfLoop *frames);

// Ends the open frame undrawn, at any stage.
enum SfStatus sf_frame_abandon(const struct SfLoop *frames);

// Makes a loop on a copy of `host`. The calling thread becomes the loop's.
enum SfStatus sf_loop_create(const struct SfHost *host, struct SfLoop **frames);

// Gives a frame, a change of state, or the instant to come back at. No frame may be open.
enum SfStatus sf_loop_step(const struct SfLoop *frames, struct SfStep *step);

// Blocks until a step's `until_ns`, more exactly than the system's sleep. No frame may be open.
enum SfStatus sf_loop_sleep_until(const struct SfLoop *frames, int64_t instant_ns);

// Tells the pacer what a frame cost on the GPU. Pass on all that have ended, in order, before each step.
//
// # Safety
// `report.pass_ns` points to `report.pass_count` lengths.
enum SfStatus sf_loop_report_gpu(const struct SfLoop *frames, const struct SfGpuReport *report);

// Gives a new handle on the loop's gate, for other threads. Free it with `sf_gate_destroy`.
enum SfStatus sf_loop_gate(const struct SfLoop *frames, struct SfGate **gate);

// Ends an open frame undrawn, finishes the trace, shuts the gate down and frees the loop. It may be null.
//
// The loop is freed whatever the status, unless that is `SF_STATUS_ORDER`.
//
// # Safety
// `frames` is from `sf_loop_create`, and is not used again.
enum SfStatus sf_loop_destroy(struct SfLoop *frames);

// Makes an open gate that belongs to no loop.
enum SfStatus sf_gate_create(struct SfGate **gate);

// Gives a permit, `SF_STATUS_GATE_CLOSED` or `SF_STATUS_GATE_SHUT_DOWN`.
//
// It waits up to `timeout_ns` for the gate to open, and without end if that is negative. On the thread that made the
// gate's loop it never waits.
enum SfStatus sf_gate_permit(const struct SfGate *gate, int64_t timeout_ns, struct SfPermit **permit);

// Gives a permit back. It may be null.
void sf_permit_release(struct SfPermit *permit);

// Refuses new permits, and waits up to `timeout_ns` for those that are out, as `sf_gate_permit` waits.
//
// `drained` says whether they are all back. Only then is it certain that nothing more will be submitted.
enum SfStatus sf_gate_close(const struct SfGate *gate, int64_t timeout_ns, bool *drained);

// Opens a closed gate, and wakes all that wait.
enum SfStatus sf_gate_open(const struct SfGate *gate);

// Closes a gate for good, and wakes all that wait. Destroying a loop does this to its gate.
enum SfStatus sf_gate_shut_down(const struct SfGate *gate);

// Frees a handle. It may be null. The gate's loop, permits and other handles stay good.
void sf_gate_destroy(struct SfGate *gate);

// Sets the pacer's switches. No frame may be open.
enum SfStatus sf_loop_set_pacer(const struct SfLoop *frames, const struct SfPacerSettings *settings);

// Gives the totals so far.
enum SfStatus sf_loop_stats(const struct SfLoop *frames, struct SfStats *stats);

// The message of this thread's last call that did not give `SF_STATUS_OK`. It lasts until the next such call.
const char *sf_last_error(void);

// Writes a trace of the frames from now on, with a column for each of up to 16 passes. No frame may be open.
//
// # Safety
// `path` and the `pass_count` names are UTF-8 strings. `pass_names` may be null if there are none.
enum SfStatus sf_loop_start_trace(const struct SfLoop *frames,
                                  const char *path,
                                  const char *const *pass_names,
                                  size_t pass_count);

// Writes the last frames with what is known of them, and closes the trace. No frame may be open.
enum SfStatus sf_loop_finish_trace(const struct SfLoop *frames);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* STEADYFRAME_H */
