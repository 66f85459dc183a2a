/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What user space sees of /dev/kshade. One write() gives a job and its source. Reads then give a struct kshade_result,
 * followed by the compiled.summary.output_bytes of output.
 */
#ifndef KSHADE_DEVICE_H
#define KSHADE_DEVICE_H

#include <linux/types.h>

#define KSHADE_DEVICE_MAX_SOURCE_BYTES (1 << 20)

struct kshade_job {
	/* A kshade_target. */
	__u32 target;
	/* Must be zero. */
	__u32 reserved;
	__u8 source[];
};

#endif
