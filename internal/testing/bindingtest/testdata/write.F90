! Writes out.bp through ADIOS2's Fortran library, and fails if a call does.
program write_dataset
    use adios2
    implicit none
    type(adios2_adios) :: adios
    type(adios2_io) :: io
    type(adios2_variable) :: u
    type(adios2_engine) :: writer
    real(kind=8), parameter :: cells(3) = [1, 2, 3]
    integer :: status

    call adios2_init(adios, status)
    call adios2_declare_io(io, adios, 'out', status)
    call adios2_define_variable(u, io, 'u', adios2_type_dp, 1, [3_8], [0_8], [3_8], .true., status)
    call adios2_open(writer, io, 'out.bp', adios2_mode_write, status)
    call adios2_put(writer, u, cells, adios2_mode_sync, status)
    if (status /= 0) error stop
    call adios2_close(writer, status)
    if (status /= 0) error stop
    call adios2_finalize(adios, status)
end program
