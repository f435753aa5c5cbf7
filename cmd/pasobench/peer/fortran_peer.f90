! The workloads write-tiny and read-tiny of WORKLOADS.md, through ADIOS2's Fortran library.
! Usage: fortran_peer WORKLOAD PATH
! Prints "WORKLOAD SECONDS CHECK". SECONDS runs from Open to Close; CHECK sums sampled values.
program fortran_peer
  use adios2
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  implicit none

  integer(int64), parameter :: cells = 6000
  integer(int32), parameter :: steps = 20000

  type(adios2_adios) :: adios
  type(adios2_io) :: io
  character(len=32) :: workload
  character(len=4096) :: path
  real(real32) :: field(cells)
  integer(int64) :: began, ended, ticks_per_second
  real(real64) :: check = 0
  integer :: ierr

  if (command_argument_count() /= 2) error stop 'usage: fortran_peer write-tiny|read-tiny PATH'
  call get_command_argument(1, workload)
  call get_command_argument(2, path)
  call adios2_init(adios, ierr)
  call must(ierr)
  call adios2_declare_io(io, adios, 'peer', ierr)
  call must(ierr)

  select case (workload)
  case ('write-tiny')
    call write_tiny()
  case ('read-tiny')
    call read_tiny()
  case default
    error stop 'the workload must be write-tiny or read-tiny'
  end select

  call system_clock(ended, ticks_per_second)
  print '(a, 1x, f12.6, 1x, i0)', trim(workload), real(ended - began, real64)/ticks_per_second, nint(check, int64)
  call adios2_finalize(adios, ierr)

contains

  subroutine must(code)
    integer, intent(in) :: code
    if (code /= 0) error stop 'a call to ADIOS2 failed'
  end subroutine

  subroutine open_timed(engine, mode)
    type(adios2_engine), intent(out) :: engine
    integer, intent(in) :: mode
    call system_clock(began)
    call adios2_open(engine, io, trim(path), mode, ierr)
    call must(ierr)
  end subroutine

  subroutine write_tiny()
    type(adios2_engine) :: writer
    type(adios2_variable) :: floats, counter
    integer(int32) :: i, step

    field = [(real(i), i=0, cells - 1)]
    call adios2_define_variable(floats, io, 'bpFloats', adios2_type_real, 1, [cells], [0_int64], [cells], &
                                adios2_constant_dims, ierr)
    call must(ierr)
    call adios2_define_variable(counter, io, 'bpStep', adios2_type_integer4, ierr)
    call must(ierr)

    call open_timed(writer, adios2_mode_write)
    do step = 0, steps - 1
      field(1) = real(step)
      call adios2_begin_step(writer, ierr)
      call must(ierr)
      call adios2_put(writer, floats, field, ierr)
      call must(ierr)
      call adios2_put(writer, counter, step, ierr)
      call must(ierr)
      call adios2_end_step(writer, ierr)
      call must(ierr)
    end do
    call adios2_close(writer, ierr)
    call must(ierr)
  end subroutine

  subroutine read_tiny()
    type(adios2_engine) :: reader
    integer(int32), volatile :: step
    integer :: status

    call open_timed(reader, adios2_mode_read)
    do
      call adios2_begin_step(reader, adios2_step_mode_read, -1.0, status, ierr)
      call must(ierr)
      if (status /= adios2_step_status_ok) exit
      call adios2_get(reader, 'bpFloats', field, ierr)
      call must(ierr)
      call adios2_get(reader, 'bpStep', step, ierr)
      call must(ierr)
      call adios2_end_step(reader, ierr)
      call must(ierr)
      check = check + field(1) + step
    end do
    call adios2_close(reader, ierr)
    call must(ierr)
  end subroutine

end program
