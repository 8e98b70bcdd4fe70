! Writes 1,000 lines to "lines", flushing each, and adds them up again.
program iobuf_units
  implicit none
  integer :: i, number, total = 0

  open (10, file='lines')
  do i = 0, 999
    write (10, '(i0)') i
    flush (10)
  end do
  rewind (10)
  do i = 0, 999
    read (10, *) number
    total = total + number
  end do
  print '(i0)', total
end program
