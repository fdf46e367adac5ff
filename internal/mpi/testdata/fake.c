// A stand-in for libmpi, in which a job has 2 ranks and every message is at once complete.
// The environment gives its version and the thread level that it grants. It prints the address of each buffer.
#include <stdio.h>
#include <stdlib.h>

int MPI_Get_library_version(char *text, int *length) {
    *length = sprintf(text, "%s", getenv("FAKE_VERSION"));
    return 0;
}

int MPI_Init_thread(void *argc, void *argv, int required, int *granted) {
    *granted = atoi(getenv("FAKE_THREAD_LEVEL"));
    return 0;
}

int MPI_Comm_rank(int comm, int *rank) { *rank = 0; return 0; }
int MPI_Comm_size(int comm, int *size) { *size = 2; return 0; }
int MPI_Isend(void *buffer, int count, int type, int to, int tag, int comm, int *request) {
    printf("buffer %p\n", buffer);
    return 0;
}
int MPI_Irecv(void *buffer, int count, int type, int from, int tag, int comm, int *request) {
    printf("buffer %p\n", buffer);
    return 0;
}
int MPI_Test(int *request, int *done, void *status) { *done = 1; return 0; }
int MPI_Finalize(void) { return fflush(stdout); }
int MPI_Abort(int comm, int code) { exit(code); }
