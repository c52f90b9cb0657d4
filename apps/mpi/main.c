// The `sastrugi-mpi` command: `sastrugi`, with MPI to carry a job's bytes between ranks.
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

#include "../cli/command.h"
#include "../host/host.h"

enum { TAG_BYTES, TAG_ALARM };
enum { LONGEST_MESSAGE = 1 << 30 }; // MPI counts in an int

// MPI's own errors are fatal to every rank.
typedef struct Network {
    int rank, size;
    MPI_Request *requests; // since the last wait
    int count, capacity;
    bool has_met; // the job has begun to run
} Network;

static void gather(void *user, const void *own, size_t size, void *all) {
    ((Network *)user)->has_met = true;
    MPI_Allgather(own, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, MPI_COMM_WORLD);
}

static _Noreturn void abandon(const Network *network) {
    fprintf(stderr, "sastrugi: error: rank %d is out of memory; free some\n", network->rank);
    MPI_Abort(MPI_COMM_WORLD, SAS_FAILED);
    exit(SAS_FAILED);
}

static MPI_Request *next_request(Network *network) {
    if (network->count == network->capacity) {
        network->capacity = 2 * network->capacity + 64;
        MPI_Request *grown = realloc(network->requests, (size_t)network->capacity * sizeof(MPI_Request));
        if (!grown)
            abandon(network);
        network->requests = grown;
    }
    return &network->requests[network->count++];
}

static int piece_of(size_t left) {
    return left < LONGEST_MESSAGE ? (int)left : LONGEST_MESSAGE;
}

static void start_sending(void *user, int rank, const void *data, size_t size) {
    for (size_t done = 0; done < size; done += LONGEST_MESSAGE)
        MPI_Isend((const char *)data + done, piece_of(size - done), MPI_BYTE, rank, TAG_BYTES, MPI_COMM_WORLD,
                  next_request(user));
}

static void start_receiving(void *user, int rank, void *data, size_t size) {
    for (size_t done = 0; done < size; done += LONGEST_MESSAGE)
        MPI_Irecv((char *)data + done, piece_of(size - done), MPI_BYTE, rank, TAG_BYTES, MPI_COMM_WORLD,
                  next_request(user));
}

static void wait_for_all(void *user) {
    Network *network = user;
    if (network->count)
        MPI_Waitall(network->count, network->requests, MPI_STATUSES_IGNORE);
    network->count = 0;
}

static void raise_alarm(void *user) {
    Network *network = user;
    for (int rank = 0; rank < network->size; rank++)
        if (rank != network->rank)
            MPI_Isend(NULL, 0, MPI_BYTE, rank, TAG_ALARM, MPI_COMM_WORLD, next_request(network));
}

static int take_alarm(void *user) {
    int has_come = 0;
    MPI_Status status;
    (void)user;
    MPI_Iprobe(MPI_ANY_SOURCE, TAG_ALARM, MPI_COMM_WORLD, &has_come, &status);
    if (has_come)
        MPI_Recv(NULL, 0, MPI_BYTE, status.MPI_SOURCE, TAG_ALARM, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return has_come;
}

// If they differed, one rank might refuse its own, and leave the others waiting.
static bool arguments_agree(int count, char **arguments) {
    uint64_t hash = 0xcbf29ce484222325; // FNV-1a
    for (int k = 1; k < count; k++)
        for (size_t i = 0; i == 0 || arguments[k][i - 1]; i++)
            hash = (hash ^ (unsigned char)arguments[k][i]) * 0x100000001b3;
    uint64_t bits[2] = {hash, ~hash};
    MPI_Allreduce(MPI_IN_PLACE, bits, 2, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    return (bits[0] & bits[1]) == 0;
}

static sas_cluster join(Network *network) {
    MPI_Comm_rank(MPI_COMM_WORLD, &network->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &network->size);
    sas_cluster cluster = {.rank = network->rank,
                           .size = network->size,
                           .machine_cores = host_cores(),
                           .user = network,
                           .gather = gather,
                           .send = start_sending,
                           .receive = start_receiving,
                           .wait = wait_for_all,
                           .raise_alarm = raise_alarm,
                           .take_alarm = take_alarm};
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, network->rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &cluster.machine_rank);
    MPI_Comm_size(machine, &cluster.machine_size);
    MPI_Comm_free(&machine);
    return cluster;
}

int main(int count, char **arguments) {
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &(int){0});
    Network network = {0};
    sas_cluster cluster = join(&network);
    int status = SAS_BAD_INPUT;
    if (arguments_agree(count, arguments))
        status = (int)command_main(count, arguments, &cluster);
    else if (network.rank == 0)
        fputs("sastrugi: error: the ranks have different arguments; give all the same\n", stderr);
    if (status == SAS_FAILED && !network.has_met && network.size > 1) { // the others may be waiting in the job
        if (network.rank > 0)
            abandon(&network);
        MPI_Abort(MPI_COMM_WORLD, status);
    }
    MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD); // no rank ends before the first has printed
    free(network.requests);
    MPI_Finalize();
    return status;
}
