! Attributes. The Fortran library takes an array of strings straight from the object behind the handle.

subroutine say_labels()
  type(adios2_attribute) :: attribute
  character(len=64) :: labels(3)

  call adios2_inquire_attribute(attribute, io, 'labels', ierr)
  call adios2_attribute_data(labels, attribute, ierr)
  call must('attribute_data of labels')
  ! It leaves garbage after each string.
  write (out, *) attribute%length, labels(1)(1:1), ' ', labels(2)(1:32), ' ', labels(3)(1:4)
end subroutine

subroutine write_attributes()
  type(adios2_attribute) :: attribute
  type(adios2_variable) :: variable
  character(len=32) :: labels(3) = [character(len=32) :: '', 'too long to lie inside a string.', 'last']
  logical :: removed
  integer :: round

  call adios2_define_variable(variable, io, 'time', adios2_type_dp, ierr)
  call adios2_define_attribute(attribute, io, 'unit', 's', 'time', ierr)
  call adios2_define_attribute(attribute, io, 'version', 3_int16, ierr)
  call adios2_define_attribute(attribute, io, 'spacing', [0.5_real64, 0.25_real64], 2, ierr)
  ! So many rounds make paso use the memory of a stale handle again.
  do round = 1, 26
    call adios2_remove_attribute(removed, io, 'labels', ierr)
    labels(1) = achar(96 + round)
    call adios2_define_attribute(attribute, io, 'labels', labels, 3, ierr)
    call must('define labels')
    call say_labels()
  end do

  call open_file(adios2_mode_write)
  call adios2_begin_step(engine, ierr)
  call adios2_put(engine, variable, 1.5_real64, adios2_mode_sync, ierr)
  call adios2_end_step(engine, ierr)
  call must('end_step')
  call close_file()
end subroutine

subroutine read_attributes()
  type(adios2_attribute) :: attribute
  type(adios2_namestruct) :: list
  character(len=8) :: unit
  integer(int16) :: version
  real(real64) :: spacing(2)

  call open_file(adios2_mode_readRandomAccess)
  call adios2_available_attributes(io, list, ierr)
  call say_names(list)
  call say_labels()
  call adios2_inquire_variable_attribute(attribute, io, 'unit', 'time', '/', ierr)
  call adios2_attribute_data(unit, attribute, ierr)
  write (out, *) unit(1:1), attribute%is_value, attribute%type
  call adios2_inquire_attribute(attribute, io, 'version', ierr)
  call adios2_attribute_data(version, attribute, ierr)
  call adios2_inquire_attribute(attribute, io, 'spacing', ierr)
  call adios2_attribute_data(spacing, attribute, ierr)
  call must('attribute_data of spacing')
  write (out, *) version, spacing, attribute%is_value, attribute%length
  call close_file()
end subroutine
