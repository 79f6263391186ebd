/*
 * What a traced command looked for in vain, as init tells the launcher. Each entry is one of these
 * letters, an absolute path, and a NUL.
 */
#pragma once

#define MISS_ABSENT 'r'
#define MISS_READ_ONLY 'w' /* a file, or the directory of a name that was to be made or removed */
#define MISS_NO_DIRECTORY 'd' /* a name that was to be written or made, in a missing directory */
#define MISS_TOO_MANY '+'     /* has no path: later ones were dropped */

#define MOST_MISSES 20000
#define MOST_MISSED_BYTES (2 << 20)
