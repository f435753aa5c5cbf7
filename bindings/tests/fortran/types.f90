! Each of Fortran's types, put and got by name, and one array that is compressed.

subroutine define_pair(name, element_type, variable)
  character(len=*), intent(in) :: name
  integer, intent(in) :: element_type
  type(adios2_variable), intent(out) :: variable
  call adios2_define_variable(variable, io, name, element_type, 1, [2_int64*ranks], [2_int64*rank], [2_int64], &
                              adios2_constant_dims, ierr)
  call must('define '//name)
end subroutine

subroutine write_types()
  type(adios2_variable) :: variable
  type(adios2_operator) :: packer
  integer :: i, operation

  call define_pair('i1', adios2_type_integer1, variable)
  call define_pair('i2', adios2_type_integer2, variable)
  call define_pair('i4', adios2_type_integer4, variable)
  call define_pair('i8', adios2_type_integer8, variable)
  call define_pair('r4', adios2_type_real, variable)
  call define_pair('r8', adios2_type_dp, variable)
  call define_pair('c4', adios2_type_complex, variable)
  call define_pair('c8', adios2_type_complex_dp, variable)
  call adios2_define_variable(variable, io, 'text', adios2_type_string, ierr)
  call adios2_define_variable(variable, io, 'packed', adios2_type_integer4, 2, [integer(int64) :: 20, 10*ranks], &
                              [integer(int64) :: 0, 10*rank], [integer(int64) :: 20, 10], adios2_constant_dims, ierr)
  call adios2_define_operator(packer, adios, 'packer', 'bzip2', ierr)
  call adios2_add_operation(operation, variable, packer, '', '', ierr)
  call must('add_operation')
  write (out, *) 'operation', operation, trim(packer%type)

  call open_file(adios2_mode_write)
  call adios2_begin_step(engine, ierr)
  call adios2_put(engine, 'i1', [huge(0_int8), int(-rank, int8)], adios2_mode_sync, ierr)
  call adios2_put(engine, 'i2', [huge(0_int16), int(-rank, int16)], adios2_mode_sync, ierr)
  call adios2_put(engine, 'i4', [huge(0_int32), int(-rank, int32)], adios2_mode_sync, ierr)
  call adios2_put(engine, 'i8', [huge(0_int64), int(-rank, int64)], adios2_mode_sync, ierr)
  call adios2_put(engine, 'r4', [0.1_real32, real(rank, real32)], adios2_mode_sync, ierr)
  call adios2_put(engine, 'r8', [0.1_real64, real(rank, real64)], adios2_mode_sync, ierr)
  call adios2_put(engine, 'c4', cmplx([1, 2], rank, real32), adios2_mode_sync, ierr)
  call adios2_put(engine, 'c8', cmplx([3, 4], rank, real64), adios2_mode_sync, ierr)
  call adios2_put(engine, 'text', 'from Fortran', adios2_mode_sync, ierr)
  call adios2_put(engine, 'packed', reshape([(mod(i, 7) + rank, i=1, 200)], [20, 10]), adios2_mode_sync, ierr)
  call adios2_end_step(engine, ierr)
  call must('end_step')
  call close_file()
end subroutine

subroutine read_types()
  type(adios2_namestruct) :: list
  integer(int8) :: i1(2*ranks)
  integer(int16) :: i2(2*ranks)
  integer(int32) :: i4(2*ranks), packed(20, 10*ranks)
  integer(int64) :: i8(2*ranks)
  real(real32) :: r4(2*ranks)
  real(real64) :: r8(2*ranks)
  complex(real32) :: c4(2*ranks)
  complex(real64) :: c8(2*ranks)
  character(len=20) :: text = ''

  call open_file(adios2_mode_readRandomAccess)
  call adios2_available_variables(io, list, ierr)
  call say_names(list)
  call adios2_get(engine, 'i1', i1, ierr)
  call adios2_get(engine, 'i2', i2, ierr)
  call adios2_get(engine, 'i4', i4, ierr)
  call adios2_get(engine, 'i8', i8, ierr)
  call adios2_get(engine, 'r4', r4, ierr)
  call adios2_get(engine, 'r8', r8, ierr)
  call adios2_get(engine, 'c4', c4, ierr)
  call adios2_get(engine, 'c8', c8, ierr)
  call adios2_get(engine, 'text', text, ierr)
  call adios2_get(engine, 'packed', packed, ierr)
  call adios2_perform_gets(engine, ierr)
  call must('perform_gets')
  write (out, *) i1, i2, i4, i8, r4, r8, c4, c8, text(1:12), packed(3, :)
  call close_file()
end subroutine
