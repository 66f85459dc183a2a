// SPDX-License-Identifier: MIT OR Apache-2.0
/* Has /dev/kshade compile a shader, and prints the words that a driver would upload. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "device.h"
#include "kshade.h"

static const char *const target_names[] = {
	[KSHADE_TARGET_GFX1010] = "gfx1010", [KSHADE_TARGET_GFX1030] = "gfx1030", [KSHADE_TARGET_A330] = "a330",
	[KSHADE_TARGET_A420] = "a420",       [KSHADE_TARGET_A530] = "a530",       [KSHADE_TARGET_A618] = "a618",
	[KSHADE_TARGET_A630] = "a630",       [KSHADE_TARGET_NV50] = "nv50",       [KSHADE_TARGET_NVA3] = "nva3",
};

static kshade_target target_named(const char *name)
{
	for (size_t target = 1; target < sizeof(target_names) / sizeof(*target_names); target++)
		if (!strcmp(name, target_names[target]))
			return target;
	return KSHADE_TARGET_NONE;
}

static int fail(const char *what)
{
	perror(what);
	return 2;
}

int main(int argc, char **argv)
{
	/* With a byte to spare, so that the device refuses a source that is too long. */
	static union {
		struct kshade_job job;
		char bytes[sizeof(struct kshade_job) + KSHADE_DEVICE_MAX_SOURCE_BYTES + 1];
	} message;
	static struct kshade_result result;
	size_t source_bytes;
	FILE *source;
	int device;

	if (argc != 3 || !(message.job.target = target_named(argv[1]))) {
		fprintf(stderr, "usage: %s TARGET SHADER, with a target such as gfx1010, a630 or nva3\n", argv[0]);
		return 2;
	}
	source = fopen(argv[2], "rb");
	if (!source)
		return fail(argv[2]);
	source_bytes = fread(message.job.source, 1, KSHADE_DEVICE_MAX_SOURCE_BYTES + 1, source);
	if (ferror(source))
		return fail(argv[2]);
	device = open("/dev/kshade", O_RDWR);
	if (device < 0)
		return fail("/dev/kshade");

	if (write(device, &message, sizeof(message.job) + source_bytes) < 0) {
		const struct kshade_position *at = &result.error.position;

		perror(argv[2]);
		if (read(device, &result, sizeof(result)) != sizeof(result))
			return 2;
		if (at->line)
			fprintf(stderr, "line %u, column %u: ", at->line, at->column);
		else if (at->word)
			fprintf(stderr, "word %u: ", at->word);
		fprintf(stderr, "%s\n", result.error.cause);
		return 1;
	}
	if (read(device, &result, sizeof(result)) != sizeof(result))
		return fail("/dev/kshade");
	for (uint32_t done = 0, word; done < result.compiled.summary.upload_bytes; done += sizeof(word)) {
		if (read(device, &word, sizeof(word)) != sizeof(word))
			return fail("/dev/kshade");
		printf("%08x\n", word);
	}
	return 0;
}
