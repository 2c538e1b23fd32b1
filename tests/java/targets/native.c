/* The C half of Native.java. It declares the little of JNI that it needs. */
#include "target.h"

enum { GET_STATIC_METHOD_ID = 113, CALL_STATIC_VOID_METHOD = 141 };

typedef void *const *const *jni_env;

void Java_Native_block(void)
{
	ready();
	block();
}

/* The table of functions is the first thing in the environment. */
void Java_Native_callBack(jni_env env, void *class)
{
	void *(*find)(jni_env, void *, const char *, const char *) = (*env)[GET_STATIC_METHOD_ID];
	void (*call)(jni_env, void *, void *, ...) = (*env)[CALL_STATIC_VOID_METHOD];

#ifdef LOSE_FRAME
	/* Tells unwinders that the caller's frame lies at an address where there is none. */
	__asm__ volatile(".cfi_def_cfa rsp, 0");
#endif
	call(env, class, find(env, class, "calledBack", "()V"));
	NO_TAIL_CALL();
}
