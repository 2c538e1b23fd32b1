#include "variety.h"

#include "base/clock.h"
#include "base/containers.h"

#include <string.h>

/* Short-lived threads each bring a fresh quota, so all quotas together have a limit too. */
enum { QUICK_LIMIT = 16384 };

/* A wait this long is worth its name. The bar rises by as much with each LASTING_STEP admitted. */
#define LASTING_NS (100 * NS_PER_MS)
enum { LASTING_STEP = 4096 };

struct admitted {
	uint64_t key;
	string_id value;
};

struct site_count {
	uint64_t key;
	unsigned value;
};

static bool take_quota(struct variety *variety, const struct applicant *applicant)
{
	unsigned used = hmget(variety->sites, applicant->site);

	if (used >= applicant->quota || variety->quick_count >= QUICK_LIMIT)
		return false;
	hmput(variety->sites, applicant->site, used + 1);
	variety->quick_count++;
	return true;
}

static bool has_lasted(struct variety *variety, uint64_t waited_ns)
{
	if (waited_ns < LASTING_NS * (1 + variety->lasting_count / LASTING_STEP))
		return false;
	variety->lasting_count++;
	return true;
}

string_id *variety_admit(struct variety *variety, struct applicant applicant)
{
	struct admitted *known = hmgetp_null(variety->admitted, applicant.thing);

	if (known)
		return &known->value;
	if (!applicant.in_first_round && !take_quota(variety, &applicant) &&
	    !has_lasted(variety, applicant.waited_ns))
		return NULL;
	hmput(variety->admitted, applicant.thing, UNNAMED);
	return &hmget(variety->admitted, applicant.thing);
}

void variety_deinit(struct variety *variety)
{
	hmfree(variety->admitted);
	hmfree(variety->sites);
}
