// SPDX-License-Identifier: MIT
/* Packs and unpacks the messages of wire.h. The server uses this file too. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "served/wire.h"

#define JOB_FIELDS_SIZE	offsetof(struct tickwheel_job, name)

/* A walk visits all that an argument points to, in the same order at both ends. */
struct walk {
	union twl_request *request;
	size_t size;	/* This much of the request has been visited. */
	size_t limit;
	bool packing;
	bool failed;
};

/*
 * Returns the place in the request of the @size bytes at *@address, or NULL if there are none.
 * Over @most bytes are left out, since the wheel refuses such a size before it reads anything.
 */
static void *visit(struct walk *walk, __u64 *address, size_t size, size_t most)
{
	size_t padded = (size + 7) & ~(size_t)7;
	char *place = walk->request->bytes + walk->size;

	if (!size || size > most || walk->failed) {
		*address = 0;
		return NULL;
	}
	if (padded > walk->limit - walk->size || (walk->packing && !*address)) {
		walk->failed = true;
		return NULL;
	}
	if (walk->packing) {
		memset(place + padded - 8, 0, 8);
		memcpy(place, (void *)(uintptr_t)*address, size);
	}
	*address = walk->packing ? 1 : (uintptr_t)place;
	walk->size += padded;
	return place;
}

static void visit_put(struct walk *walk, struct tickwheel_job_put *put)
{
	visit(walk, &put->name, put->name_size, TICKWHEEL_JOB_NAME_MAX);
	/* A size that would wrap around is one that the wheel refuses too. */
	visit(walk, &put->data, (uint32_t)(put->data_size + put->rule_size),
	      TICKWHEEL_JOB_DATA_MAX);
}

static void visit_restore(struct walk *walk, struct tickwheel_job_restore *restore)
{
	size_t count = restore->count <= 2 ? restore->count : 0;
	struct tickwheel_job_put *puts;

	puts = visit(walk, &restore->jobs, count * sizeof(*puts), SIZE_MAX);
	for (size_t i = 0; puts && i < count; i++)
		visit_put(walk, &puts[i]);
	if (restore->failure)
		visit(walk, &restore->failure, sizeof(struct tickwheel_job_failure), SIZE_MAX);
}

static void visit_argument(struct walk *walk)
{
	union {
		struct tickwheel_job_put put;
		struct tickwheel_job_restore restore;
		struct tickwheel_job_end end;
		struct tickwheel_job_name name;
		struct tickwheel_job_move move;
	} *arg = (void *)walk->request->arg;

	switch (walk->request->command) {
	case TICKWHEEL_IOC_JOB_PUT:
		visit_put(walk, &arg->put);
		break;
	case TICKWHEEL_IOC_JOB_RESTORE:
		visit_restore(walk, &arg->restore);
		break;
	case TICKWHEEL_IOC_JOB_END:
		visit(walk, &arg->end.reason, arg->end.reason_size, TICKWHEEL_JOB_REASON_MAX);
		break;
	case TICKWHEEL_IOC_JOB_CANCEL:
	case TICKWHEEL_IOC_JOB_GET:
	case TICKWHEEL_IOC_JOB_FAILURE:
		visit(walk, &arg->name.name, arg->name.name_size, TICKWHEEL_JOB_NAME_MAX);
		break;
	case TICKWHEEL_IOC_JOB_MOVE:
	case TICKWHEEL_IOC_JOB_RERUN:
		visit(walk, &arg->move.name, arg->move.name_size, TICKWHEEL_JOB_NAME_MAX);
		break;
	}
}

/* Returns the size of a request up to the end of its argument. */
static size_t head_size(unsigned int command)
{
	return offsetof(union twl_request, arg) +
	       (_IOC_DIR(command) & _IOC_WRITE ? _IOC_SIZE(command) : 0);
}

int twl_wire_pack(union twl_request *request, unsigned int command, const void *arg)
{
	struct walk walk = { request, head_size(command), sizeof(*request), true, false };

	request->command = command;
	request->padding = 0;
	if (walk.size > offsetof(union twl_request, arg))
		memcpy(request->arg, arg, _IOC_SIZE(command));
	visit_argument(&walk);
	return walk.failed ? -EFAULT : (int)walk.size;
}

bool twl_wire_unpack(union twl_request *request, size_t size)
{
	struct walk walk = { request, head_size(request->command), size, false, false };

	if (walk.size > size)
		return false;
	visit_argument(&walk);
	return !walk.failed && walk.size == size;
}

size_t twl_wire_pack_job(void *to, const struct tickwheel_job *job)
{
	char *end = mempcpy(to, job, JOB_FIELDS_SIZE + job->name_size);

	return (char *)mempcpy(end, job->data, job->data_size + job->rule_size) - (char *)to;
}

/* Returns 0, and leaves @job alone, if there is no whole job. */
size_t twl_wire_unpack_job(struct tickwheel_job *job, const void *from, size_t size)
{
	uint32_t name_size, data_size, rule_size;
	const char *bytes = from;

	if (size < JOB_FIELDS_SIZE)
		return 0;
	memcpy(&name_size, bytes + offsetof(struct tickwheel_job, name_size), sizeof(name_size));
	memcpy(&data_size, bytes + offsetof(struct tickwheel_job, data_size), sizeof(data_size));
	memcpy(&rule_size, bytes + offsetof(struct tickwheel_job, rule_size), sizeof(rule_size));
	if (name_size > TICKWHEEL_JOB_NAME_MAX || rule_size > TICKWHEEL_JOB_RULE_MAX ||
	    data_size > (rule_size ? TICKWHEEL_SCHEDULE_DATA_MAX : TICKWHEEL_JOB_DATA_MAX))
		return 0;
	data_size += rule_size;
	if (size < JOB_FIELDS_SIZE + name_size + data_size)
		return 0;
	if (rule_size)
		job->data[data_size] = '\0';
	memcpy(job, bytes, JOB_FIELDS_SIZE + name_size);
	job->name[name_size] = '\0';
	memcpy(job->data, bytes + JOB_FIELDS_SIZE + name_size, data_size);
	return JOB_FIELDS_SIZE + name_size + data_size;
}

int twl_wire_reach(int fd, const char *directory, bool to_bind)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	char *path = address.sun_path;
	int dir = -1, err;

	if (snprintf(path, sizeof(address.sun_path), "%s/" TWL_SOCKET, directory) >=
	    (int)sizeof(address.sun_path)) {
		dir = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (dir < 0)
			return -errno;
		sprintf(path, "/proc/self/fd/%d/" TWL_SOCKET, dir);
	}
	do {
		err = to_bind ? bind(fd, (struct sockaddr *)&address, sizeof(address)) :
				connect(fd, (struct sockaddr *)&address, sizeof(address));
		err = err ? -errno : 0;
	} while (err == -EINTR);
	if (dir >= 0)
		close(dir);
	return err;
}
