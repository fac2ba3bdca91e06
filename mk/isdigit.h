/* Forced into the bash grammar's scanner: see vendor.mk. */
#include <ctype.h>
#undef isdigit
#define isdigit(c) ((c) >= '0' && (c) <= '9')
