// The command line, which `sastrugi` and `sastrugi-mpi` share.
#pragma once

#include "sastrugi/sastrugi.h"

// Does what the arguments of main() ask. `cluster` may be NULL; else only its rank 0 prints.
sas_status command_main(int count, char **arguments, const sas_cluster *cluster);
