// SPDX-License-Identifier: MIT OR Apache-2.0
/*
 * A misc device that compiles shaders for user space. compile() is the part that a GPU driver would keep.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device.h"
#include "kshade.h"

#define MAX_ARENA_BYTES SZ_64M
#define FIRST_OUTPUT_BYTES SZ_16K
#define MAX_OUTPUT_BYTES SZ_16M
/* User space chooses how much is allocated, so its cgroup pays, and a shortage is an error and no more. */
#define GFP_SHADER (GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

struct answer {
	struct kshade_result result;
	u8 output[];
};

/* One for each open file. */
struct session {
	/* Guards the rest, since threads can share a file. */
	struct mutex lock;
	struct answer *answer;
	loff_t position;
};

static atomic_t cancelled_count;

static int should_cancel(void *unused)
{
	cond_resched();
	return fatal_signal_pending(current);
}

/* Gives a result, good or bad, or NULL if memory is short. Nothing may change the source meanwhile. */
static struct answer *compile(u32 target, const void *source, size_t source_bytes)
{
	const struct kshade_request request = {
		.size = sizeof(request),
		.target = target,
		.source = { .bytes = source, .length = source_bytes },
		.poll = should_cancel,
	};
	size_t arena_bytes = min_t(size_t, kshade_suggested_arena_bytes(source_bytes), MAX_ARENA_BYTES);
	size_t output_bytes = FIRST_OUTPUT_BYTES;

	for (;;) {
		struct answer *answer = kvmalloc(struct_size(answer, output, output_bytes), GFP_SHADER);
		void *arena = kvmalloc(arena_bytes, GFP_SHADER);
		kshade_error_code code;

		if (!answer || !arena) {
			kvfree(answer);
			kvfree(arena);
			return NULL;
		}
		answer->result.size = sizeof(answer->result);
		code = kshade_compile(&request, arena, arena_bytes, answer->output, output_bytes, &answer->result);
		kvfree(arena);

		if (code == KSHADE_ERROR_ARENA_TOO_SMALL && arena_bytes < MAX_ARENA_BYTES)
			arena_bytes = min_t(size_t, 4 * arena_bytes, MAX_ARENA_BYTES);
		else if (code == KSHADE_ERROR_OUTPUT_TOO_SMALL && answer->result.error.number <= MAX_OUTPUT_BYTES)
			output_bytes = answer->result.error.number;
		else
			return answer;
		kvfree(answer);
	}
}

static int errno_of(kshade_error_code code)
{
	switch (code) {
	case KSHADE_OK:
		return 0;
	case KSHADE_ERROR_INVALID_REQUEST:
	case KSHADE_ERROR_INVALID_SOURCE:
		return -EINVAL;
	case KSHADE_ERROR_UNSUPPORTED:
		return -EOPNOTSUPP;
	case KSHADE_ERROR_CANCELLED:
		return -EINTR;
	case KSHADE_ERROR_INTERNAL:
		return -EIO;
	default:
		return -E2BIG;
	}
}

static int run_job(struct session *session, const char __user *buffer, size_t bytes)
{
	struct kshade_job *job;
	int error = 0;

	if (bytes < sizeof(*job))
		return -EINVAL;
	if (bytes - sizeof(*job) > KSHADE_DEVICE_MAX_SOURCE_BYTES)
		return -E2BIG;
	job = kvmalloc(bytes, GFP_SHADER);
	if (!job)
		return -ENOMEM;

	if (copy_from_user(job, buffer, bytes)) {
		error = -EFAULT;
	} else if (job->reserved) {
		error = -EINVAL;
	} else {
		session->answer = compile(job->target, job->source, bytes - sizeof(*job));
		error = session->answer ? errno_of(session->answer->result.error.code) : -ENOMEM;
	}
	kvfree(job);
	if (error == -EINTR)
		atomic_inc(&cancelled_count);
	return error;
}

static ssize_t device_write(struct file *file, const char __user *buffer, size_t bytes, loff_t *unused)
{
	struct session *session = file->private_data;
	int error = mutex_lock_killable(&session->lock);

	if (error)
		return error;
	/* Whatever becomes of this job, the last one's code must not be taken for its answer. */
	kvfree(session->answer);
	session->answer = NULL;
	session->position = 0;
	error = run_job(session, buffer, bytes);
	mutex_unlock(&session->lock);
	return error ? error : (ssize_t)bytes;
}

static ssize_t device_read(struct file *file, char __user *buffer, size_t bytes, loff_t *unused)
{
	struct session *session = file->private_data;
	ssize_t outcome = mutex_lock_killable(&session->lock);
	struct answer *answer;

	if (outcome)
		return outcome;
	answer = session->answer;
	if (answer) {
		size_t written = struct_size(answer, output, answer->result.compiled.summary.output_bytes);

		outcome = simple_read_from_buffer(buffer, bytes, &session->position, answer, written);
	} else {
		outcome = -ENODATA;
	}
	mutex_unlock(&session->lock);
	return outcome;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct session *session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);

	if (!session)
		return -ENOMEM;
	mutex_init(&session->lock);
	file->private_data = session;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct session *session = file->private_data;

	kvfree(session->answer);
	kfree(session);
	return 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.write = device_write,
};

static ssize_t cancelled_show(struct device *device, struct device_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%u\n", atomic_read(&cancelled_count));
}
static DEVICE_ATTR_RO(cancelled);

static struct attribute *kshade_attrs[] = { &dev_attr_cancelled.attr, NULL };
ATTRIBUTE_GROUPS(kshade);

static struct miscdevice kshade_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kshade",
	.mode = 0600,
	.fops = &device_operations,
	.groups = kshade_groups,
};
module_misc_device(kshade_device);

MODULE_DESCRIPTION("Compiles GPU shaders with kshade");
MODULE_LICENSE("Dual MIT/GPL");
