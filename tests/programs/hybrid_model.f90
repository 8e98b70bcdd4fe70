! A model as its users write them: MPI and OpenMP, a namelist, automatic arrays and restart files.
! Each cell of a ring becomes a weighted sum of itself and its neighbours, in exact arithmetic.
program hybrid_model
  use mpi_f08
  use omp_lib
  implicit none
  integer(8), parameter :: modulus = 1000003
  integer :: cells = 10, steps = 1, weights(-1:1) = 1
  logical :: resumes = .false.
  character(len=32) :: restart = 'restart'
  namelist /model/ cells, steps, weights, resumes, restart
  integer(8), allocatable :: field(:)
  integer(8) :: own, total
  integer :: rank, ranks, provided, unit, i, done = 0, threads = 0
  character(len=64) :: path

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  open (newunit=unit, file='model.nml', status='old', action='read')
  read (unit, nml=model)
  close (unit)

  allocate (field(0:cells + 1))
  write (path, '(a, ".", i4.4)') trim(restart), rank
  if (resumes) then
    open (newunit=unit, file=path, form='unformatted', status='old')
    read (unit) done
    read (unit) field(1:cells)
    close (unit)
  else
    do i = 1, cells
      field(i) = mod((int(rank, 8)*cells + i)**2, modulus)
    end do
  end if

  do i = 1, steps
    call exchange
    call advance(field, cells)
  end do

  open (newunit=unit, file=path, form='unformatted', status='replace')
  write (unit) done + steps
  write (unit) field(1:cells)
  close (unit)
  own = sum(field(1:cells))
  call MPI_Reduce(own, total, 1, MPI_INTEGER8, MPI_SUM, 0, MPI_COMM_WORLD)
  if (rank == 0) print '(3(i0, 1x))', done + steps, threads, total
  call MPI_Finalize

contains

  subroutine exchange
    integer :: left, right

    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
    call MPI_Sendrecv(field(1), 1, MPI_INTEGER8, left, 0, field(cells + 1), 1, MPI_INTEGER8, &
                      right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(field(cells), 1, MPI_INTEGER8, right, 1, field(0), 1, MPI_INTEGER8, &
                      left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end subroutine exchange

  subroutine advance(now, count)
    integer, intent(in) :: count
    integer(8), intent(inout) :: now(0:count + 1)
    integer(8) :: next(count, 16) ! on the stack, and like many a work array larger than it need be
    integer :: cell

    !$omp parallel do reduction(max:threads)
    do cell = 1, count
      next(cell, 1) = mod(sum(weights*now(cell - 1:cell + 1)), modulus)
      threads = omp_get_thread_num() + 1
    end do
    now(1:count) = next(:, 1)
  end subroutine advance
end program hybrid_model
