// Starts the example `own_renderer_in_winit` and does what a user would: watches its bar, resizes the window, minimises
// it, restores it and closes it. It exits 0 only if the bar moved whenever it could be seen and the example exited 0.
//   user.exe EXAMPLE.exe

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { PATIENCE_MS = 30000, PLACES = 30 };

static PROCESS_INFORMATION example;
static HWND window;

static void fail(const char *why) {
    fprintf(stderr, "failed: %s\n", why);
    TerminateProcess(example.hProcess, 1);
    exit(1);
}

// Waits a moment for `awaited`, unless it is overdue or can no longer come.
static void wait_for(const char *awaited, ULONGLONG since) {
    BOOL ended = WaitForSingleObject(example.hProcess, 50) == WAIT_OBJECT_0;
    if (ended || GetTickCount64() - since > PATIENCE_MS) {
        fprintf(stderr, "waiting for %s\n", awaited);
        fail(ended ? "the example ended early" : "it did not come");
    }
}

// The left edge of the bar on the screen, or -1 unless the window's middle row is black with a twentieth of it white.
static int bar(void) {
    RECT client;
    GetClientRect(window, &client);
    int width = client.right, left = -1, white = 0, black = 0;
    POINT start = {0, client.bottom / 2};
    ClientToScreen(window, &start);

    HDC screen = GetDC(NULL), copy = CreateCompatibleDC(screen);
    HBITMAP row = CreateCompatibleBitmap(screen, width, 1);
    SelectObject(copy, row);
    BitBlt(copy, 0, 0, width, 1, screen, start.x, start.y, SRCCOPY);
    for (int x = 0; x < width; x++) {
        COLORREF color = GetPixel(copy, x, 0);
        black += color == RGB(0, 0, 0);
        if (color == RGB(255, 255, 255) && white++ == 0) left = x;
    }
    DeleteDC(copy);
    DeleteObject(row);
    ReleaseDC(NULL, screen);
    return white + black == width && abs(white - width / 20) <= 1 ? left : -1;
}

static void watch(const char *when) {
    ULONGLONG since = GetTickCount64();
    for (int places = 0, last = -1; places < PLACES;) {
        wait_for("the bar to move", since);
        int left = bar();
        if (left >= 0 && left != last) {
            places++;
            last = left;
        }
    }
    printf("%s: the bar was seen to move %d times\n", when, PLACES);
}

static BOOL CALLBACK find_window(HWND candidate, LPARAM unused) {
    (void)unused;
    DWORD process;
    GetWindowThreadProcessId(candidate, &process);
    // winit has a second window, with no title, for its own messages.
    if (process == example.dwProcessId && IsWindowVisible(candidate) && GetWindowTextLengthA(candidate)) window = candidate;
    return !window;
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IONBF, 0);
    STARTUPINFOA startup = {.cb = sizeof startup};
    if (count != 2 || !CreateProcessA(arguments[1], NULL, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &example)) {
        fail("the example did not start");
    }
    for (ULONGLONG since = GetTickCount64(); !window; EnumWindows(find_window, 0)) wait_for("a window", since);
    watch("opened");

    SetWindowPos(window, NULL, 40, 40, 480, 320, SWP_NOZORDER);
    watch("resized");

    ShowWindow(window, SW_MINIMIZE);
    Sleep(1500);
    ShowWindow(window, SW_RESTORE);
    watch("restored");

    PostMessageA(window, WM_CLOSE, 0, 0);
    if (WaitForSingleObject(example.hProcess, PATIENCE_MS) != WAIT_OBJECT_0) fail("the example did not end when closed");
    DWORD status = 1;
    GetExitCodeProcess(example.hProcess, &status);
    printf("closed: exit status %lu\n", status);
    return status != 0;
}
