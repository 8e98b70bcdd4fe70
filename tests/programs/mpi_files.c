/* MPI-IO: the ranks write one block each of the file "blocks", and read their neighbour's. */
#include "mpi_check.h"

#define BLOCK_BYTES 50000

static MPI_File open_blocks(int mode)
{
    MPI_File file;
    CHECK(MPI_File_open(WORLD, "blocks", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static void collective_write(void)
{
    char *block = filled(BLOCK_BYTES, rank);
    MPI_File file = open_blocks(MPI_MODE_CREATE | MPI_MODE_WRONLY);
    MPI_File_write_at_all(file, (MPI_Offset)rank * BLOCK_BYTES, block, BLOCK_BYTES, MPI_BYTE,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    free(block);
}

static void independent_read(void)
{
    char *block = zeroed(BLOCK_BYTES);
    MPI_File file = open_blocks(MPI_MODE_RDONLY);
    MPI_Status status;
    MPI_File_read_at(file, (MPI_Offset)left * BLOCK_BYTES, block, BLOCK_BYTES, MPI_BYTE, &status);
    CHECK(length_of(&status) == BLOCK_BYTES && holds(block, BLOCK_BYTES, left));
    MPI_File_close(&file);
    free(block);
}

int main(void)
{
    start();
    RUN(collective_write);
    RUN(independent_read);
    return MPI_Finalize();
}
