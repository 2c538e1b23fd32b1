/* A client whose server, a child process on loopback, takes 200 ms over each answer. */
#include "target.h"

#include <netinet/in.h>
#include <poll.h>

static void serve(int listener)
{
	int client = accept(listener, NULL, NULL);
	char byte;

	while (read(client, &byte, 1) == 1) {
		poll(NULL, 0, 200);
		CHECK(write(client, &byte, 1) == 1);
	}
	_exit(0);
}

static FRAME void fetch_price(int server)
{
	char byte = '?';

	CHECK(send(server, &byte, 1, 0) == 1);
	CHECK(recv(server, &byte, 1, 0) == 1);
}

int main(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	alarm(LIFETIME_S);
	CHECK(!bind(listener, (struct sockaddr *)&address, size) && !listen(listener, 1));
	CHECK(!getsockname(listener, (struct sockaddr *)&address, &size));
	if (!fork())
		serve(listener);

	int server = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(!connect(server, (struct sockaddr *)&address, size));
	ready();
	printf("127.0.0.1:%d\n", ntohs(address.sin_port));
	fflush(stdout);
	for (;;)
		fetch_price(server);
}
