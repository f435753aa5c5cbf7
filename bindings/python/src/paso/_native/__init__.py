"""libpaso through ctypes: the one place with pointers. paso.h says what each call does."""
