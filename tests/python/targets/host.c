/* A program that embeds Python, and gives it a function of its own to call. */
#include "target.h"

/* From Python's stable ABI. */
enum { METH_NOARGS = 4 };
struct method {
	const char *name;
	void *(*function)(void *self, void *arguments);
	int flags;
	const char *doc;
};
extern char PyUnicode_Type[];
void Py_Initialize(void);
void *PyImport_AddModule(const char *name);
void *PyCFunction_NewEx(struct method *method, void *self, void *module);
int PyModule_AddObject(void *module, const char *name, void *value);
int PyRun_SimpleString(const char *source);

static FRAME void *host_wait(void *self, void *arguments)
{
	(void)self, (void)arguments;
	ready();
	await_input();
	/* Using a type by name gives the executable its own copy of it. */
	return PyUnicode_Type;
}

static FRAME void host_run(void)
{
	static struct method wait = { "wait", host_wait, METH_NOARGS, NULL };

	PyModule_AddObject(PyImport_AddModule("__main__"), "wait",
			   PyCFunction_NewEx(&wait, NULL, NULL));
	PyRun_SimpleString("def plugin():\n  wait()\nplugin()");
	NO_TAIL_CALL();
}

int main(void)
{
	Py_Initialize();
	host_run();
	return 0;
}
