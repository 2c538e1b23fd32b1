/* Which part names what a call waits for. */
#include "probe.h"

static void socket_call_label(struct wait_probe *probe, const struct call *call,
			      enum wait_kind kind, struct label *label)
{
	/* Another thread may have closed it, and the number may be something else's by now. */
	if (!descriptor_label(probe, call_int(call, 0), PEER_ANY, label) ||
	    label->kind != WAIT_SOCKET)
		label_init(label, kind);
	label->kind = kind;
}

void call_label(struct wait_probe *probe, pid_t tid, const struct call *call, struct label *label)
{
	switch (call->shape) {
	case CALL_DESCRIPTOR:
		descriptor_label(probe, call_int(call, 0), PEER_ANY, label);
		break;
	case CALL_READ:
		descriptor_label(probe, call_int(call, 0), PEER_WRITER, label);
		break;
	case CALL_WRITE:
		descriptor_label(probe, call_int(call, 0), PEER_READER, label);
		break;
	case CALL_MESSAGE:
		socket_call_label(probe, call, WAIT_SOCKET, label);
		break;
	case CALL_ACCEPT:
		socket_call_label(probe, call, WAIT_ACCEPT, label);
		break;
	case CALL_CONNECT:
		connect_label(probe, call, label);
		break;
	case CALL_PATH:
	case CALL_PATH_AT:
		path_call_label(probe, call, label);
		break;
	case CALL_POLL:
	case CALL_SELECT:
	case CALL_EPOLL:
		poll_set_label(probe, call, label);
		break;
	case CALL_WAIT_PID:
	case CALL_WAIT_ID:
	case CALL_VFORK:
		child_label(probe, tid, call, label);
		break;
	case CALL_SLEEP:
		label->kind = WAIT_TIMER;
		break;
	case CALL_SIGNAL:
		label->kind = WAIT_SIGNAL;
		break;
	case CALL_SYSV_SEMAPHORE:
		label->kind = WAIT_SEMAPHORE;
		label_add(label, "System V");
		label_add_detail(label, " set %d", call_int(call, 0));
		break;
	default:
		break;
	}
}
