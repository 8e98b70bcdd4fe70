/* The ranks write a megabyte of "shared" together. One whose call fails says why, and exits with 3.
 */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static char bytes[1 << 19];
    char text[MPI_MAX_ERROR_STRING];
    MPI_File file;
    int rank, length;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                      &file) != MPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 1);
    int written = MPI_File_write_at(file, rank * (MPI_Offset)sizeof bytes, bytes, sizeof bytes,
                                    MPI_BYTE, MPI_STATUS_IGNORE);
    int closed = MPI_File_close(&file);
    int error = written ?: closed;
    if (error) {
        MPI_Error_string(error, text, &length);
        puts(text);
    }
    MPI_Finalize();
    return error ? 3 : 0;
}
