/* Forced into every source file, so that libc calls that overrun buffers, hide errors or
 * reach a shell do not compile. GLib has a safe form of each. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef strcpy
#undef strcat
#undef strncpy
#undef strncat
#undef sprintf
#undef vsprintf
#pragma GCC poison strcpy strcat strncpy strncat strtok sprintf vsprintf gets
#pragma GCC poison atoi atol atoll atof popen tmpnam mktemp
