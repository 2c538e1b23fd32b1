sources += files('profile.c', 'retire.c')
