#include "cli/output.h"

#include "base/text.h"
#include "report/writers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool is_progress_shown;
static char temporary_path[PATH_MAX];
static volatile sig_atomic_t has_temporary;

static void draw_progress(void *context, uint64_t done_bytes, uint64_t total_bytes) {
    static double next_drawing;
    struct timespec now;
    (void)context;
    clock_gettime(CLOCK_MONOTONIC, &now);
    double seconds = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    if (next_drawing == 0) /* a short run shows nothing */
        next_drawing = seconds + 0.5;
    if (seconds < next_drawing || total_bytes == 0)
        return;
    next_drawing = seconds + 0.1;
    is_progress_shown = true;
    fprintf(stderr, "\r%3.0f%%  %s of %s\033[K", 100 * (double)done_bytes / (double)total_bytes,
            readable_number(CELL_BYTES, (double)done_bytes).text,
            readable_number(CELL_BYTES, (double)total_bytes).text);
}

void show_progress(gc_engine_options *engine) {
    engine->progress = isatty(STDERR_FILENO) ? draw_progress : NULL;
}

static void clear_progress(void) {
    fputs(is_progress_shown ? "\r\033[K" : "", stderr);
    is_progress_shown = false;
}

static void remove_temporary(void) {
    if (has_temporary)
        unlink(temporary_path);
    has_temporary = false;
}

void *checked(void *memory) {
    if (memory)
        return memory;
    remove_temporary();
    clear_progress();
    fputs(PROGRAM ": out of memory\n", stderr);
    _exit(EXIT_TROUBLE);
}

exit_status complain(const char *subject, const char *message) {
    document d;
    document_start(&d);
    clear_progress();
    fprintf(stderr, PROGRAM ": %s%s%s\n", subject ? printable(&d, subject) : "", subject ? ": " : "",
            printable(&d, message));
    document_free(&d);
    return EXIT_TROUBLE;
}

static exit_status fail_writing(const char *path) {
    gc_error error;
    if (errno == EPIPE) /* the reader has all that it wants */
        return EXIT_TROUBLE;
    gc_error_set(&error, "cannot write: %s", strerror(errno));
    return complain(path ? path : "standard output", error.message);
}

bool check_not_output(const request *r, const char *path) {
    struct stat input, output;
    if (!r->output_path || stat(r->output_path, &output) != 0 || !S_ISREG(output.st_mode) ||
        (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) != 0 ||
        input.st_dev != output.st_dev || input.st_ino != output.st_ino)
        return true;
    complain(r->output_path, "this is an input, and will not be overwritten; give -o another name");
    return false;
}

/* Other shards are inputs too, and no model is worth a slip of the finger. */
static bool is_gguf(const char *path) {
    char magic[4] = "";
    int fd = open(path, O_RDONLY);
    bool matches = fd >= 0 && read(fd, magic, sizeof magic) == sizeof magic && memcmp(magic, "GGUF", sizeof magic) == 0;
    if (fd >= 0)
        close(fd);
    return matches;
}

bool check_output(const request *r) {
    const char *path = r->output_path;
    struct stat status;
    for (size_t i = 0; i < r->n_operands; i++)
        if (!check_not_output(r, r->operands[i]))
            return false;
    if (!path)
        return true;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && is_gguf(path)) {
        complain(path, "this is a model, perhaps an input, and will not be overwritten; give -o another name");
        return false;
    }
    const char *folder = checked(gc_arena_format(r->arena, "%.*s.", (int)(gc_base_name(path) - path), path));
    return access(exists ? path : folder, W_OK) == 0 || (fail_writing(path), false);
}

static void on_interrupt(int number) {
    remove_temporary();
    signal(number, SIG_DFL);
    raise(number);
}

/* Beside the file that it will replace, and with that file's permissions. */
static FILE *open_temporary(const char *path) {
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    for (size_t i = 0; i < GC_LENGTH(interrupts); i++)
        if (signal(interrupts[i], on_interrupt) == SIG_IGN)
            signal(interrupts[i], SIG_IGN);
    snprintf(temporary_path, sizeof temporary_path, "%.*s." PROGRAM "-XXXXXX", (int)(gc_base_name(path) - path), path);
    int fd = mkstemp(temporary_path);
    has_temporary = fd >= 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    struct stat status;
    mode_t mask = umask(0);
    umask(mask);
    if (fd >= 0)
        fchmod(fd, stat(path, &status) == 0 ? status.st_mode & 0777 : 0666 & ~mask);
    return fd >= 0 ? fdopen(fd, "w") : NULL;
}

/* A device or a pipe cannot be replaced, and neither should a file that is open as standard output. */
static bool can_replace(const char *path) {
    struct stat status;
    return !gc_starts_with(path, "/dev/std") && !gc_starts_with(path, "/dev/fd/") &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

exit_status write_output(const request *r, void (*write)(void *context, FILE *out), void *context) {
    static char buffer[1 << 16];
    const char *path = r->output_path;
    char resolved[PATH_MAX];
    const char *target = path && can_replace(path) ? (realpath(path, resolved) ? resolved : path) : NULL;
    FILE *out = target ? open_temporary(target) : path ? fopen(path, "a") : stdout;
    clear_progress();
    bool ok = out != NULL;
    if (ok) {
        setvbuf(out, buffer, _IOFBF, sizeof buffer);
        write(context, out);
        ok = fflush(out) == 0 && !ferror(out) && (!target || fsync(fileno(out)) == 0 || errno == EINVAL);
        int cause = errno;
        bool closed = fclose(out) == 0;
        errno = ok ? errno : cause;
        ok = ok && closed && (!target || rename(temporary_path, target) == 0);
    }
    exit_status status = ok ? EXIT_FINE : fail_writing(path);
    has_temporary = has_temporary && !ok;
    remove_temporary();
    return status;
}

typedef struct delivery {
    document *document;
    output_format format;
} delivery;

static void write_in_format(void *context, FILE *out) {
    static void (*const writers[N_FORMATS])(document *, FILE *) = {write_terminal, write_csv, write_json,
                                                                   write_markdown, write_html};
    const delivery *what = context;
    writers[what->format](what->document, out);
}

exit_status write_document(const request *r, document *d) {
    exit_status status = write_output(r, write_in_format, &(delivery){d, r->format});
    if (status == EXIT_FINE && (r->output_path || r->format == FORMAT_CSV || r->format == FORMAT_JSON))
        write_verdicts(d, stderr);
    return status;
}
