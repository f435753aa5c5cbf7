! Usage: PROGRAM SCENARIO write|read. It works in the current folder, and uses MPI if it was built with it.
! The first rank prints what it sees, for a test to compare between libraries.
program scenarios
  use adios2
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64, output_unit
#ifdef ADIOS2_USE_MPI
  use mpi
#endif
  implicit none

  type(adios2_adios) :: adios
  type(adios2_io) :: io
  type(adios2_engine) :: engine
  character(len=32) :: scenario, action
  integer :: rank = 0, ranks = 1, out = output_unit, ierr

#ifdef ADIOS2_USE_MPI
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  call adios2_init(adios, MPI_COMM_WORLD, ierr)
#else
  call adios2_init(adios, ierr)
#endif
  call must('init')
  if (rank /= 0) open (newunit=out, status='scratch')
  call adios2_declare_io(io, adios, 'scenario', ierr)
  call must('declare_io')

  call get_command_argument(1, scenario)
  call get_command_argument(2, action)
  select case (trim(action)//' '//scenario)
  case ('write grid')
    call write_grid()
  case ('read grid')
    call read_grid()
  case ('write types')
    call write_types()
  case ('read types')
    call read_types()
  case ('write attributes')
    call write_attributes()
  case ('read attributes')
    call read_attributes()
  case default
    error stop 'usage: PROGRAM SCENARIO write|read'
  end select

  call adios2_finalize(adios, ierr)
  call must('finalize')
#ifdef ADIOS2_USE_MPI
  call MPI_Finalize(ierr)
#endif

contains

  ! Ends the program unless the last call has succeeded.
  subroutine must(what)
    character(len=*), intent(in) :: what
    if (ierr /= 0) error stop what
  end subroutine

  subroutine open_file(mode)
    integer, intent(in) :: mode
#ifdef ADIOS2_USE_MPI
    call adios2_open(engine, io, 'a.bp', mode, MPI_COMM_WORLD, ierr)
#else
    call adios2_open(engine, io, 'a.bp', mode, ierr)
#endif
    call must('open')
    write (out, *) 'opened ', trim(engine%type)
  end subroutine

  subroutine close_file()
    call adios2_close(engine, ierr)
    call must('close')
  end subroutine

  subroutine say_names(list)
    type(adios2_namestruct), intent(inout) :: list
    character(len=list%max_name_len) :: names(list%count)
    integer :: i
    call adios2_retrieve_names(list, names, ierr)
    call must('retrieve_names')
    write (out, *) (' '//trim(names(i)), i=1, size(names))
  end subroutine

  include 'grid.f90'
  include 'types.f90'
  include 'attributes.f90'

end program
