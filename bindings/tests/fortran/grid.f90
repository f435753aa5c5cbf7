! A column-major array with ghost cells, whose ranks share the last axis, and local arrays and values beside it.

subroutine write_grid()
  type(adios2_variable) :: grid, particles, load, refused
  real(real64) :: padded(0:5, 0:4, 0:3)
  integer :: step, i, j, k

  call adios2_define_variable(grid, io, 'grid', adios2_type_dp, 3, [integer(int64) :: 4, 3, 2*ranks], &
                              [integer(int64) :: 0, 0, 2*rank], [integer(int64) :: 4, 3, 2], adios2_variable_dims, ierr)
  call must('define grid')
  call adios2_set_memory_selection(grid, 3, [integer(int64) :: 1, 1, 1], shape(padded, int64), ierr)
  call must('set_memory_selection')
  call adios2_define_variable(particles, io, 'particles', adios2_type_integer4, 2, adios2_null_dims, adios2_null_dims, &
                              [integer(int64) :: 2, 3 + rank], adios2_variable_dims, ierr)
  call must('define particles')
  call adios2_define_variable(load, io, 'load', adios2_type_integer4, 1, [adios2_local_value_dim], adios2_null_dims, &
                              adios2_null_dims, adios2_constant_dims, ierr)
  call must('define load')

  ! The Fortran library refuses this one itself, and asks for the code of its exception.
  call adios2_define_variable(refused, io, 'refused', adios2_type_dp, 1, [4_int64], [-7_int64], [4_int64], &
                              adios2_constant_dims, ierr)
  write (out, *) 'a negative start:', ierr

  call open_file(adios2_mode_write)
  do step = 0, 2
    do concurrent(i=0:5, j=0:4, k=0:3)
      padded(i, j, k) = 10000*step + 1000*rank + 100*k + 10*j + i
    end do
    call adios2_begin_step(engine, ierr)
    call adios2_put(engine, grid, padded, ierr)
    call must('put grid')
    call adios2_put(engine, particles, reshape([(i + step, i=1, 6 + 2*rank)], [2, 3 + rank]), adios2_mode_sync, ierr)
    call must('put particles')
    call adios2_put(engine, load, 10*step + rank, adios2_mode_sync, ierr)
    call must('put load')
    call adios2_end_step(engine, ierr)
    call must('end_step')
  end do
  call close_file()
end subroutine

subroutine read_grid()
  type(adios2_variable) :: grid, particles
  integer(int64), allocatable :: extents(:)
  integer(int64) :: step
  real(real64) :: box(2, 2, 2), series(3), least, greatest
  integer :: block(2, 2 + ranks), loads(ranks), axes, status

  call open_file(adios2_mode_read)
  do
    call adios2_begin_step(engine, adios2_step_mode_read, -1.0, status, ierr)
    if (status /= adios2_step_status_ok) exit
    call adios2_current_step(step, engine, ierr)
    call adios2_inquire_variable(grid, io, 'grid', ierr)
    call adios2_variable_shape(extents, axes, grid, ierr)
    call adios2_variable_min(least, grid, ierr)
    call adios2_variable_max(greatest, grid, ierr)
    call adios2_set_selection(grid, 3, [integer(int64) :: 2, 1, ranks - 1], shape(box, int64), ierr)
    call adios2_get(engine, grid, box, ierr)
    call must('get grid')
    call adios2_inquire_variable(particles, io, 'particles', ierr)
    call adios2_set_block_selection(particles, ranks - 1_int64, ierr)
    call adios2_get(engine, particles, block, ierr)
    call must('get particles')
    call adios2_get(engine, 'load', loads, ierr)
    call must('get load')
    call adios2_end_step(engine, ierr)
    call must('end_step')
    write (out, *) 'step', step, 'shape', extents, 'bounds', least, greatest
    write (out, *) 'box', nint(box), 'particles', particles%ndims, block, 'loads', loads
  end do
  write (out, *) 'status', status
  call close_file()

  call open_file(adios2_mode_readRandomAccess)
  call adios2_inquire_variable(grid, io, 'grid', ierr)
  call adios2_variable_steps(step, grid, ierr)
  call adios2_set_selection(grid, 3, [integer(int64) :: 3, 0, 1], [integer(int64) :: 1, 1, 1], ierr)
  call adios2_set_step_selection(grid, 0_int64, step, ierr)
  call adios2_get(engine, grid, series, adios2_mode_sync, ierr)
  call must('get a series')
  write (out, *) 'series', series
  call adios2_inquire_variable(grid, io, 'absent', ierr)
  write (out, *) 'absent', ierr, grid%valid
  call close_file()
end subroutine
