#include "jail/traps/traps.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

/* From Linux 6.6. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define SYNC_WAKE_UP 1

void traps_wake_directly(int listener_fd)
{
	ioctl(listener_fd, SET_LISTENER_FLAGS, SYNC_WAKE_UP);
}

int trap_receive(int listener_fd, struct seccomp_notif *call)
{
	*call = (struct seccomp_notif){ 0 };
	return ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, call);
}

bool trap_still_waits(int listener_fd, const struct seccomp_notif *call)
{
	return ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

void trap_continue(int listener_fd, const struct seccomp_notif *call)
{
	ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND,
	      &(struct seccomp_notif_resp){ call->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
}

void trap_answer(int listener_fd, const struct seccomp_notif *call, int error_code)
{
	ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND,
	      &(struct seccomp_notif_resp){ call->id, .error = -error_code });
}

void trap_return(int listener_fd, const struct seccomp_notif *call, int value)
{
	ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND,
	      &(struct seccomp_notif_resp){ call->id, .val = value });
}

void trap_return_descriptor(int listener_fd, const struct seccomp_notif *call, int fd,
			    bool closes_on_exec)
{
	int number = ioctl(
		listener_fd, SECCOMP_IOCTL_NOTIF_ADDFD,
		&(struct seccomp_notif_addfd){ call->id, .srcfd = fd,
					       .newfd_flags = closes_on_exec ? O_CLOEXEC : 0 });

	if (number < 0)
		trap_answer(listener_fd, call, errno);
	else
		trap_return(listener_fd, call, number);
}
