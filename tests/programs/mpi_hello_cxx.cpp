// As mpi_hello_c.c, through MPI's C++ bindings.
#include <iostream>
#include <mpi.h>

int main()
{
    MPI::Init();
    const int rank = MPI::COMM_WORLD.Get_rank();
    int sum = 0;
    MPI::COMM_WORLD.Allreduce(&rank, &sum, 1, MPI::INT, MPI::SUM);
    std::cout << "rank " << rank << " of " << MPI::COMM_WORLD.Get_size() << ", sum " << sum << '\n';
    MPI::Finalize();
}
