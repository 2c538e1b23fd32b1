/* The samples of other tools' pprof files. */
#pragma once

#include "../read/import.h"
#include "tables.h"

struct foreign_reader {
	struct pprof_tables *tables;
	struct import import;
	size_t value;	   /* Which of a sample's values counts. */
	string_id program; /* For samples that name no process or thread. */
};

/* Call `foreign_deinit` even if this fails. */
bool foreign_begin(struct foreign_reader *reader, struct pprof_tables *tables, struct error *error);
bool foreign_add(struct foreign_reader *reader, const Pprof__Sample *sample, struct error *error);
void foreign_deinit(struct foreign_reader *reader);
