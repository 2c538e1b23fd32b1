/* A program that embeds Python, and gives it a function of its own to call. */
#include <Python.h>

#include "target.h"

static FRAME PyObject *host_wait(PyObject *module, PyObject *unused)
{
	(void)unused;
	ready();
	await_input();
	/* Using a type by name gives the executable its own copy of it. */
	return PyBool_FromLong(PyCode_Check(module));
}

static FRAME void host_run(void)
{
	static PyMethodDef wait = { "wait", host_wait, METH_NOARGS, NULL };
	PyObject *module = PyImport_AddModule("__main__");

	PyModule_AddObject(module, "wait", PyCFunction_New(&wait, module));
	PyRun_SimpleString("def plugin():\n  wait()\nplugin()");
	NO_TAIL_CALL();
}

int main(void)
{
	Py_Initialize();
	host_run();
	return 0;
}
