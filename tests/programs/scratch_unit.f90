! Writes a scratch unit, and sums what it reads back.
program scratch_unit
  implicit none
  integer :: unit, i, row(1000), total

  open (newunit=unit, status='scratch', form='unformatted')
  do i = 1, 100
    row = i
    write (unit) row
  end do
  rewind (unit)
  total = 0
  do i = 1, 100
    read (unit) row
    total = total + sum(row)
  end do
  close (unit)
  print '(i0)', total
end program scratch_unit
