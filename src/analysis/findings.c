#include "analysis/findings.h"

#include "base/containers.h"

void findings_init(struct findings *findings, const struct profile *profile,
		   const struct filter *filter)
{
	(void)filter;
	*findings = (struct findings){ 0 };
	paths_init(&findings->paths, profile, false);
}

void findings_deinit(struct findings *findings)
{
	paths_deinit(&findings->paths);
}

const char *finding_kind_name(enum finding_kind kind)
{
	static const char *const names[] = {
		[FINDING_DEADLOCK] = "DEADLOCK",
		[FINDING_ABANDONED] = "ABANDONED",
		[FINDING_BLOCKED] = "BLOCKED",
		[FINDING_STALL] = "STALL",
	};

	return names[kind];
}

char *finding_sentence(const struct profile *profile, const struct finding *finding)
{
	(void)profile;
	return xasprintf("%td threads", arrlen(finding->threads));
}
