! Uses formatted, unformatted and direct-access files.
program file_units
  implicit none
  integer :: unit, i, record
  real(8), save :: field(100000), restored(100000)
  logical :: exists

  do i = 1, size(field)
    field(i) = i
  end do
  open (newunit=unit, file='restart.dat', form='unformatted', status='new')
  write (unit) field
  rewind (unit)
  read (unit) restored
  close (unit)

  open (newunit=unit, file='records.dat', access='direct', recl=4)
  write (unit, rec=3) 33
  write (unit, rec=1) 11
  read (unit, rec=3) record
  close (unit, status='delete')
  inquire (file='records.dat', exist=exists)

  open (newunit=unit, file='summary.txt')
  write (unit, '(f14.1)') sum(restored)
  close (unit)
  print *, sum(restored), record, exists
end program file_units
