sources += files('ledger.c', 'locator.c', 'sampler.c', 'subject.c', 'thread.c')
