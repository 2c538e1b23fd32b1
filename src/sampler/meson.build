sources += files('locator.c')
