#include "jail/browser/browser.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/un.h>

#include "base/path.h"
#include "base/process.h"
#include "jail/browser/check.h"
#include "jail/browser/opener.h"

/* Each costs a process and some of the pool. */
#define MOST_REFUSALS 1000
#define MOST_REFUSALS_TOLD 5

enum {
	LISTENER = BROWSER_CLIENTS,
	CALLBACK
};

int browser_prepare(struct browser *browser, struct acquired *acquired, struct error *err)
{
	const struct plan *plan = acquired->plan;
	struct sockaddr_un address = { AF_UNIX };
	uint64_t number;

	browser->listener_fd = browser->callback.listeners.epoll_fd = -1;
	ARRAY_FOR_EACH (fd, browser->client_fds)
		*fd = -1;
	if (!plan->browser.pages.count)
		return 0;

	const char *directory = pool_printf("%s/jails", plan->places.state.path);
	AUTO_FD int directory_fd = make_directories(AT_FDCWD, directory, err);

	if (directory_fd < 0)
		return -1;
	if (getrandom(&number, sizeof(number), 0) < 0)
		return error_set(err, errno, "name the browser's socket");

	const char *name = pool_printf("%" PRIx64 ".browser", number);

	/* By way of the descriptor, as the directory's path may be too long for a socket's. */
	snprintf(address.sun_path, sizeof(address.sun_path), "%s/%.64s",
		 path_of_fd(directory_fd).text, name);
	browser->listener_fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (bind(browser->listener_fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(browser->listener_fd, BROWSER_CLIENTS) < 0)
		return error_set(err, errno, "make the browser's socket in %s", directory);
	browser->socket_path = pool_keep(path_join(directory, name));
	acquired_for(acquired, plan_mount_at(plan, JAIL_BROWSER))->source = browser->socket_path;
	return 0;
}

void browser_unlink_socket(const struct browser *browser)
{
	if (browser->socket_path)
		unlink(browser->socket_path);
}

static int open_page(struct browser *browser, struct network *network, struct bytes address,
		     struct error *err)
{
	const struct plan *plan = network->plan;
	uint16_t port;

	if (browser->refused >= MOST_REFUSALS)
		return error_set(err, 0,
				 "this jail has asked for too many pages that were refused");
	if (!page_quota_has_room(&browser->quota, monotonic_ms()))
		return error_set(err, 0, "a jail may open %d pages a minute, and %d in all",
				 MOST_PAGES_A_MINUTE, MOST_PAGES);
	if (address_check(&plan->browser, address, &port, err) < 0 ||
	    (port && callback_open(&browser->callback, network, port, err) < 0))
		return -1;
	/* With no opener too, the port stays, for a person who opens the address by hand. */
	page_quota_take(&browser->quota, monotonic_ms());
	return opener_start(plan, address.data, err);
}

static void tell_of_refusal(struct browser *browser, struct notices *notices, const char *address,
			    const char *why)
{
	if (++browser->refused <= MOST_REFUSALS_TOLD)
		notices_add(notices, pool_printf("did not open %s for the jail: %s%s",
						 address_shown(address), why,
						 browser->refused == MOST_REFUSALS_TOLD
							 ? "; more such pages will not be named"
							 : ""));
}

static void take_request(struct browser *browser, struct network *network, int *client_fd)
{
	AUTO_FD int fd = fd_take(client_fd);
	char address[LONGEST_ADDRESS + 2] = "";
	ssize_t size = recv(fd, address, sizeof(address) - 1, 0);
	struct error answer = { .text = BROWSER_OPENED };

	if (size <= 0)
		return;
	if (open_page(browser, network, (struct bytes){ address, size }, &answer) == 0)
		notices_add(&network->notices,
			    pool_printf("opened %s in your browser", address_shown(address)));
	else
		tell_of_refusal(browser, &network->notices, address, answer.text);
	send(fd, answer.text, strlen(answer.text), MSG_NOSIGNAL);
}

int browser_interests(struct browser *browser, struct network *network,
		      struct pollfd interests[BROWSER_POLL_COUNT])
{
	for (size_t i = 0; i < BROWSER_CLIENTS; i++)
		interests[i] = (struct pollfd){ browser->client_fds[i], POLLIN };
	interests[LISTENER] = (struct pollfd){ browser->listener_fd, POLLIN };
	return callback_interest(&browser->callback, network, &interests[CALLBACK]);
}

void browser_serve(struct browser *browser, struct network *network,
		   const struct pollfd interests[BROWSER_POLL_COUNT])
{
	if (interests[CALLBACK].revents)
		callback_serve(&browser->callback, network);
	for (size_t i = 0; i < BROWSER_CLIENTS; i++)
		if (interests[i].revents)
			take_request(browser, network, &browser->client_fds[i]);
	/* In the place of the oldest, so that silent clients hold nothing up. */
	if (interests[LISTENER].revents)
		fd_replace(&browser->client_fds[browser->accepted++ % BROWSER_CLIENTS],
			   accept4(browser->listener_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}
