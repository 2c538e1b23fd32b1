#include "jdk.h"

/* A small heap starts quickly, and the file of counters would be left behind in /tmp. */
#define JAVA_OPTIONS "-Xmx128m -XX:-UsePerfData -XX:+UnlockExperimentalVMOptions -cp ."

/* One that `prepare` installed, or else the system's. */
static const char *find_bin(int version)
{
	struct run found =
		run("for bin in \"${XDG_CACHE_HOME:-$HOME/.cache}\"/wallprof-tests/jdk-%d/bin "
		    "/usr/lib/jvm/*-%d-*/bin; do [[ -x $bin/javac ]] && printf %%s \"$bin\" && "
		    "break; done",
		    version, version);

	return *found.out ? found.out : NULL;
}

struct jdk jdk_of(void **state)
{
	struct jdk jdk = { .version = *(int *)*state };

	jdk.bin = find_bin(jdk.version);
	if (!jdk.bin)
		skip();
	/* Classes for JDK 8 serve for all. */
	run_ok("[[ -f Target.class ]] || '%s/javac' -nowarn -encoding UTF-8 %s -d . "
	       "\"$SOURCE\"/tests/java/targets/{Target,Blocked,Locks,Busy,Native}.java",
	       jdk.bin, jdk.version > 8 ? "--release 8" : "");
	return jdk;
}

bool jdk_accepts(struct jdk jdk, const char *options)
{
	return !run("'%s/java' " JAVA_OPTIONS " %s -version", jdk.bin, options).status;
}

struct child java_start(struct jdk jdk, const char *arguments)
{
	return target_start("LC_ALL=C.UTF-8 exec '%s/java' " JAVA_OPTIONS " %s", jdk.bin,
			    arguments);
}

struct child java_start_blocked(struct jdk jdk, const char *arguments)
{
	struct child java = java_start(jdk, arguments);

	await_blocked(java.pid);
	return java;
}
