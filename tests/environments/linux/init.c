/*
 * The only program of the guest that scripts/test-kernel boots. It loads the example module, uses it as processes would,
 * and prints a verdict for each check. tests/environments/record describes /records. Each argument is a line that the
 * kernel must have logged as it booted, to show that a defence is on.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device.h"
#include "kshade.h"

#define PROCESSES 4
#define MAX_ANSWER_BYTES (4 << 20)
#define MAX_LEAK_KIB 2048
#define CANCELLED "/sys/class/misc/kshade/cancelled"
/* Out of tree, and unsigned. */
#define EXPECTED_TAINT (1 << 12 | 1 << 13)
enum { SYSLOG_READ_ALL = 3, SYSLOG_CLEAR = 5 };

static struct tally {
    unsigned compiled, refused, differing;
} *tallies;

static struct header {
    uint32_t result_bytes, arena_field, families, shaders, required;
} header;

static const char *records;
static struct kshade_job *job;
static struct kshade_result *answer;

static void check(const char *name, bool holds)
{
    printf("%s: %s\n", holds ? "ok" : "FAILED", name);
}

static uint32_t take_number(const char **cursor)
{
    uint32_t number;

    memcpy(&number, *cursor, sizeof number);
    *cursor += sizeof number;
    return number;
}

/* The number after `label` in a file, or -1. */
static long number_in(const char *path, const char *label)
{
    char text[4096] = "", *found;
    int file = open(path, O_RDONLY);

    found = read(file, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
    close(file);
    return found ? atol(found + strlen(label)) : -1;
}

static long kernel_kib(void)
{
    return number_in("/proc/meminfo", "SUnreclaim:") + number_in("/proc/meminfo", "VmallocUsed:");
}

/* Zero, or the reason for a refusal. */
static int submit(int device, uint32_t target, const void *source, size_t bytes)
{
    *job = (struct kshade_job){ .target = target };
    memmove(job->source, source, bytes);
    return write(device, job, sizeof *job + bytes) == (ssize_t)(sizeof *job + bytes) ? 0 : errno;
}

static void replay_share(unsigned process)
{
    struct tally *tally = &tallies[process];
    const char *cursor = records + sizeof header;
    int device = open("/dev/kshade", O_RDWR);

    for (uint32_t shader = 0; shader < header.shaders; shader++) {
        uint32_t source_bytes = take_number(&cursor), successes = 0;
        const char *source = cursor;

        cursor += source_bytes;
        for (uint32_t family = 0; family < header.families; family++) {
            uint32_t target = take_number(&cursor), expected_bytes = header.result_bytes + take_number(&cursor);
            const char *expected = cursor;

            cursor += expected_bytes;
            if (shader % PROCESSES != process)
                continue;
            bool succeeded = submit(device, target, source, source_bytes) == 0;
            ssize_t bytes = read(device, answer, MAX_ANSWER_BYTES);

            answer->compiled.statistics.arena_bytes = 0;
            if (bytes != (ssize_t)expected_bytes || memcmp(answer, expected, bytes) ||
                succeeded != (answer->error.code == KSHADE_OK)) {
                printf("shader %u differs on target %u: %s\n", shader, target, answer->error.cause);
                tally->differing++;
            }
            successes += succeeded;
            tally->refused += !succeeded;
        }
        tally->compiled += successes == header.families;
    }
}

static void check_records(void)
{
    struct tally sum = { 0 };
    int status, finished = 0;

    for (unsigned process = 0; process < PROCESSES; process++) {
        if (fork() == 0) {
            replay_share(process);
            exit(0);
        }
    }
    while (wait(&status) > 0)
        finished += status == 0;
    for (unsigned process = 0; process < PROCESSES; process++) {
        sum.compiled += tallies[process].compiled;
        sum.refused += tallies[process].refused;
        sum.differing += tallies[process].differing;
    }
    printf("note: of %u shaders, %u compiled for all %u families, and %u calls were refused as on the host\n",
           header.shaders, sum.compiled, header.families, sum.refused);
    check("four processes get the host's bytes and errors", finished == PROCESSES && sum.differing == 0);
    check("enough shaders compile for every family", sum.compiled >= header.required);
}

static void check_bad_input(void)
{
    static const char good[] = "FRAG\nEND\n", bad[] = "FRAG\n  WRONG\nEND\n";
    int device = open("/dev/kshade", O_RDWR);

    check("a read before any job fails", read(device, answer, 1) < 0 && errno == ENODATA);
    check("bad text is refused with its place",
          submit(device, KSHADE_TARGET_GFX1010, bad, strlen(bad)) == EINVAL &&
              read(device, answer, MAX_ANSWER_BYTES) == sizeof *answer &&
              answer->error.code == KSHADE_ERROR_INVALID_SOURCE && answer->error.position.line == 2);
    check("an empty source is refused", submit(device, KSHADE_TARGET_GFX1010, "", 0) == EINVAL);
    check("an unknown target is refused", submit(device, 99, good, strlen(good)) == EINVAL);
    check("too long a source is refused",
          submit(device, KSHADE_TARGET_GFX1010, job->source, KSHADE_DEVICE_MAX_SOURCE_BYTES + 1) == E2BIG);
    check("an unmapped job is refused", write(device, (void *)4096, 64) < 0 && errno == EFAULT);
    check("a good job follows bad ones", submit(device, KSHADE_TARGET_GFX1010, good, strlen(good)) == 0);
    job->reserved = 1;
    check("a reserved field is refused", write(device, job, sizeof *job + strlen(good)) < 0 && errno == EINVAL);
    check("a short job is refused", write(device, job, sizeof *job - 1) < 0 && errno == EINVAL);
    check("a refused job leaves no earlier answer", read(device, answer, 1) < 0 && errno == ENODATA);
    close(device);
}

/* Its output outgrows the module's first buffer. */
static size_t write_long_shader(char *text)
{
    char *end = stpcpy(text, "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL TEMP[0]\n");

    for (int line = 0; line < 4000; line++)
        end = stpcpy(end, "MAD TEMP[0], TEMP[0], TEMP[0].yzwx, IN[0]\n");
    return stpcpy(end, "MOV OUT[0], TEMP[0]\nEND\n") - text;
}

static void check_cancelling(void)
{
    size_t bytes = write_long_shader((char *)job->source);
    int device = open("/dev/kshade", O_RDWR), status = 0;

    check("a long shader compiles", submit(device, KSHADE_TARGET_GFX1010, job->source, bytes) == 0);
    check("nothing is cancelled without a signal", number_in(CANCELLED, "") == 0);
    /* The child is nearly always inside the compiler, but a signal can fall between two calls. */
    for (int attempt = 0; attempt < 20 && number_in(CANCELLED, "") == 0; attempt++) {
        pid_t child = fork();

        while (child == 0)
            submit(device, KSHADE_TARGET_GFX1010, job->source, bytes);
        usleep(100 * 1000);
        kill(child, SIGKILL);
        waitpid(child, &status, 0);
    }
    check("a killed process cancels its compile",
          WIFSIGNALED(status) && read(device, answer, MAX_ANSWER_BYTES) == sizeof *answer &&
              answer->error.code == KSHADE_ERROR_CANCELLED);
    check("an open file holds the module", syscall(SYS_delete_module, "kshade_device", O_NONBLOCK) < 0);
    close(device);
}

/* scripts/test-kernel compares what it prints with the command's code. */
static void check_client(void)
{
    int status;

    if (fork() == 0) {
        execl("/client", "client", "gfx1010", "/shader.spv", NULL);
        exit(127);
    }
    check("the example client succeeds", wait(&status) > 0 && status == 0);
}

static char *read_log(void)
{
    static char log[1 << 18];
    int length = klogctl(SYSLOG_READ_ALL, log, sizeof log - 1);

    log[length > 0 ? length : 0] = '\0';
    return log;
}

static void check_log(void)
{
    char *log = read_log();
    int length = strlen(log), warnings = 0;

    for (char *line = strtok(log, "\n"); line; line = strtok(NULL, "\n")) {
        /* The emulated clocks complain when the host is busy. */
        bool is_expected = strstr(line, "loading out-of-tree module taints kernel") || strstr(line, "hrtimer:") ||
                           strstr(line, "clocksource");
        bool is_warning = line[1] <= '4';

        if (is_warning && !is_expected)
            warnings += puts(line) >= 0;
    }
    check("the kernel logs no warning", length > 0 && warnings == 0);
    check("the kernel has no other taint", number_in("/proc/sys/kernel/tainted", "") == EXPECTED_TAINT);
}

int main(int argc, char **argv)
{
    if (getpid() != 1 || access("/records", R_OK) != 0) {
        fputs("this program is only for the guest of scripts/test-kernel\n", stderr);
        return 2;
    }
    int file = open("/records", O_RDONLY);

    setvbuf(stdout, NULL, _IOLBF, 0);
    mount("dev", "/dev", "devtmpfs", 0, NULL);
    mount("proc", "/proc", "proc", 0, NULL);
    mount("sys", "/sys", "sysfs", 0, NULL);
    records = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    memcpy(&header, records, sizeof header);
    tallies = mmap(NULL, PROCESSES * sizeof *tallies, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    job = calloc(1, sizeof *job + KSHADE_DEVICE_MAX_SOURCE_BYTES + 1);
    answer = malloc(MAX_ANSWER_BYTES);

    long kib_before = kernel_kib();

    for (int i = 1; i < argc; i++)
        check(argv[i], strstr(read_log(), argv[i]));
    klogctl(SYSLOG_CLEAR, NULL, 0);
    check("the module loads", syscall(SYS_finit_module, open("/kshade_device.ko", O_RDONLY), "", 0) == 0);
    check_records();
    check_bad_input();
    check_cancelling();
    check_client();
    check("the module unloads",
          syscall(SYS_delete_module, "kshade_device", O_NONBLOCK) == 0 && access("/dev/kshade", F_OK) != 0);
    check("its memory is given back", kib_before > 0 && kernel_kib() - kib_before < MAX_LEAK_KIB);
    check_log();
    puts("finished");
    return reboot(RB_POWER_OFF);
}
