! Writes a megabyte to "unit", and stops with 3 at the first statement that fails.
program full_disk_units
  implicit none
  integer :: i, status
  character(len=100) :: message
  real(8) :: record(32768) = 1

  open (10, file='unit', form='unformatted', action='write')
  do i = 1, 4
    write (10, iostat=status, iomsg=message) record
    call check()
  end do
  close (10, iostat=status, iomsg=message)
  call check()
contains
  subroutine check()
    if (status == 0) return
    print '(a)', trim(message)
    stop 3, quiet=.true.
  end subroutine
end program
