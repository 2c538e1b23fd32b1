/* For targets that are linked with chain.c and -DCHAIN_ONLY. */
#pragma once

/* Says "ready" and blocks, under chain_outer, chain_middle and chain_inner. */
void *chain_thread(void *unused);
