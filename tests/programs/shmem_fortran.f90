! SHMEM from Fortran: a routine of each family. Prints "ok NAME" for each case that passes.
program shmem_fortran
  implicit none
  include 'shmem.fh'
  integer, parameter :: most_pes = 16, long = 5000
  integer, save :: sync(SHMEM_SYNC_SIZE) = SHMEM_SYNC_VALUE
  integer :: me, pes, previous, next, i

  call shmem_init()
  me = shmem_my_pe()
  pes = shmem_n_pes()
  previous = modulo(me - 1, pes)
  next = modulo(me + 1, pes)
  call queries()
  call transfers()
  call strides()
  call heap()
  call atomics()
  call waits()
  call locks()
  call collectives()
  call reductions()
  call shmem_finalize()

contains

  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what

    if (.not. condition) error stop what
  end subroutine

  subroutine pass(name)
    character(*), intent(in) :: name

    call shmem_barrier_all()
    if (me == 0) print '(2a)', 'ok ', name
  end subroutine

  subroutine queries()
    integer, external :: my_pe, num_pes
    character(SHMEM_MAX_NAME_LEN) :: name
    integer :: major, minor

    call shmem_info_get_version(major, minor)
    call shmem_info_get_name(name)
    call check(major == SHMEM_MAJOR_VERSION .and. minor == SHMEM_MINOR_VERSION, 'version')
    call check(name == SHMEM_VENDOR_STRING, 'name')
    call check(my_pe() == me, 'my_pe')
    call check(num_pes() == pes, 'num_pes')
    call check(shmem_pe_accessible(next), 'the next PE')
    call check(.not. shmem_pe_accessible(pes), 'a PE too many')
    call check(shmem_addr_accessible(sync, next), 'saved data')
    call pass('queries')
  end subroutine

  ! Each target has an element more than is sent, which shows a wrong size of element.
  subroutine transfers()
    integer, save :: integers(3) = -1
    real, save :: reals(3) = -1
    complex, save :: complexes(3) = -1
    logical, save :: logicals(3) = .false.
    character(4), save :: text = '----'
    double precision :: doubles(long + 1), back(long + 1)
    common /symmetric/ doubles

    doubles = -1
    back = -2
    call shmem_barrier_all()
    call shmem_integer_put(integers, [me, 7, 7], 2, next)
    call shmem_real_put(reals, [real(me), 0.5, 0.5], 2, next)
    call shmem_complex_put(complexes, [cmplx(me, 1), (2.0, 3.0), (2.0, 3.0)], 2, next)
    call shmem_logical_put(logicals, [.true., .true., .true.], 2, next)
    call shmem_character_put(text, 'abcd', 3, next)
    call shmem_double_put(doubles, [(dble(me + i), i=1, long + 1)], long, next)
    call shmem_barrier_all()
    call check(all(integers == [previous, 7, -1]), 'integers')
    call check(all(reals == [real(previous), 0.5, -1.0]), 'reals')
    call check(all(complexes == [cmplx(previous, 1), (2.0, 3.0), (-1.0, 0.0)]), 'complexes')
    call check(all(logicals .eqv. [.true., .true., .false.]), 'logicals')
    call check(text == 'abc-', 'characters')
    call check(all(doubles == [(dble(previous + i), i=1, long), -1d0]), 'a common block')
    call shmem_get64_nbi(back, doubles, long, next)
    call shmem_quiet()
    call check(all(back == [(dble(me + i), i=1, long), -2d0]), 'a non-blocking get')
    call pass('transfers')
  end subroutine

  subroutine strides()
    integer, save :: spaced(7) = 0
    integer :: back(3)

    call shmem_integer_iput(spaced, [me, 0, 20, 0, 30], 3, 2, 3, next)
    call shmem_barrier_all()
    call check(all(spaced == [previous, 0, 0, 20, 0, 0, 30]), 'a strided put')
    call shmem_iget4(back, spaced, 1, 3, 3, next)
    call check(all(back == [me, 20, 30]), 'a strided get')
    call pass('strides')
  end subroutine

  subroutine heap()
    integer :: block(long), code
    pointer(address, block)

    call shpalloc(address, huge(code), code, 0)
    call check(code == -2, 'a full heap')
    call shpalloc(address, 2, code, 0)
    call check(code == 0, 'shpalloc')
    block(1) = me
    call shpclmove(address, long, code, 0)
    call check(code >= 0, 'shpclmove')
    call shmem_put4(block(long), me, 1, next)
    call shmem_barrier_all()
    call check(block(1) == me .and. block(long) == previous, 'a block that has grown')
    call shpdeallc(address, code, 0)
    call check(code == 0, 'shpdeallc')
    call shpdeallc(address, code, 0)
    call check(code == -4, 'a block that is free already')
    call pass('heap')
  end subroutine

  subroutine atomics()
    integer(8), parameter :: wide = 2_8**40
    integer(8), save :: total = 0
    integer(4), save :: word = 5
    real(8), save :: number = 1.5d0

    call shmem_int8_add(total, wide, 0)
    call shmem_int8_inc(total, 0)
    call check(shmem_int4_finc(word, next) == 5, 'finc')
    call check(shmem_int4_fadd(word, 4, next) == 6, 'fadd')
    call check(shmem_int4_cswap(word, 9, 1, next) == 10, 'a cswap that must not')
    call check(shmem_int4_cswap(word, 10, 2, next) == 10, 'a cswap that must')
    call check(shmem_swap(word, 3, next) == 2, 'swap')
    call check(shmem_real8_swap(number, 2.5d0, next) == 1.5d0, 'a real swap')
    call shmem_barrier_all()
    call check(shmem_int8_fetch(total, 0) == pes*(wide + 1), 'the total')
    call check(shmem_real8_fetch(number, me) == 2.5d0, 'a real fetch')
    call pass('atomics')
  end subroutine

  subroutine waits()
    integer(8), save, volatile :: flag = 0
    integer, save, volatile :: news = -1

    call shmem_put4(news, me, 1, next)
    call shmem_fence()
    call shmem_int8_set(flag, 9_8, next)
    call shmem_int8_wait_until(flag, SHMEM_CMP_GE, 9_8)
    call check(news == previous, 'a put before a fence')
    call pass('waits')
  end subroutine

  subroutine locks()
    integer, parameter :: turns = 5
    integer(8), save :: lock = 0
    integer, save :: count = 0
    integer :: seen

    do i = 1, turns
      call shmem_set_lock(lock)
      call check(shmem_test_lock(lock) == 1, 'a lock that is held')
      call shmem_integer_get(seen, count, 1, 0)
      call shmem_put4(count, seen + 1, 1, 0)
      call shmem_clear_lock(lock)
    end do
    call shmem_barrier_all()
    call shmem_integer_get(seen, count, 1, 0)
    call check(seen == turns*pes, 'the count')
    call pass('locks')
  end subroutine

  subroutine collectives()
    integer, save :: own(most_pes), told(2) = -1, gathered(most_pes), exchanged(most_pes)

    own = [(100*me + i, i=0, most_pes - 1)]
    call shmem_barrier(0, 0, pes, sync)
    call shmem_broadcast4(told, own, 2, 1, 0, 0, pes, sync)
    call check(me == 1 .or. all(told == [100, 101]), 'broadcast')
    call shmem_fcollect4(gathered, own, 1, 0, 0, pes, sync)
    call check(all(gathered(:pes) == [(100*i, i=0, pes - 1)]), 'fcollect')
    call shmem_barrier_all()
    call shmem_collect4(gathered, own, merge(2, 0, me == 1), 0, 0, pes, sync)
    call check(all(gathered(:2) == [100, 101]), 'collect')
    call shmem_alltoall32(exchanged, own, 1, 0, 0, pes, sync)
    call check(all(exchanged(:pes) == [(100*i + me, i=0, pes - 1)]), 'alltoall')
    call pass('collectives')
  end subroutine

  subroutine reductions()
    integer, save :: bits, all_bits
    real(8), save :: share(2), sums(2), work(SHMEM_REDUCE_MIN_WRKDATA_SIZE)
    real(16), save :: fine, finest
    complex, save :: turn, turns

    bits = 2**me
    share = [dble(me), 0.25d0]
    fine = 1 + me*epsilon(fine)
    turn = (0, 1)
    call shmem_int4_or_to_all(all_bits, bits, 1, 0, 0, pes, work, sync)
    call shmem_real8_sum_to_all(sums, share, 2, 0, 0, pes, work, sync)
    call shmem_real16_max_to_all(finest, fine, 1, 0, 0, pes, work, sync)
    call shmem_comp4_prod_to_all(turns, turn, 1, 0, 0, pes, work, sync)
    call check(all_bits == 2**pes - 1, 'or')
    call check(all(sums == [pes*(pes - 1)*0.5d0, pes*0.25d0]), 'sum')
    call check(finest == 1 + (pes - 1)*epsilon(fine), 'max')
    call check(turns == turn**pes, 'prod')
    call pass('reductions')
  end subroutine
end program
