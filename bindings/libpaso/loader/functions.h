/*
 * The functions of paso.h that the engine carries out: FUNCTION(name, needs, parameters, arguments).
 * Whoever includes this list defines FUNCTION first.
 */
// clang-format off
FUNCTION(load, NEEDS_NOTHING, (void), ())
FUNCTION(begin_interruptible, NEEDS_NOTHING, (paso_interrupter *interrupter), (interrupter))
FUNCTION(end_interruptible, NEEDS_HANDLE, (paso_interrupter interrupter), (interrupter))
FUNCTION(interrupt, NEEDS_HANDLE, (paso_interrupter interrupter), (interrupter))
FUNCTION(open, NEEDS_NOTHING, (const char *path, paso_mode mode, const paso_options *options, paso_dataset *dataset),
         (path, mode, options, dataset))
FUNCTION(close, NEEDS_HANDLE, (paso_dataset dataset), (dataset))
FUNCTION(abandon, NEEDS_HANDLE, (paso_dataset dataset), (dataset))
FUNCTION(close_alone, NEEDS_HANDLE, (paso_dataset dataset), (dataset))
FUNCTION(describe_dataset, NEEDS_HANDLE, (paso_dataset dataset, paso_dataset_info *info), (dataset, info))
FUNCTION(check, NEEDS_HANDLE, (paso_dataset reader), (reader))
FUNCTION(members, NEEDS_HANDLE, (paso_dataset reader, paso_member **members, size_t *count), (reader, members, count))
FUNCTION(redact, NEEDS_NOTHING, (const char *path, char **shown), (path, shown))
FUNCTION(fingerprint, NEEDS_NOTHING, (const char *url, uint64_t *fingerprint), (url, fingerprint))
FUNCTION(begin_step, NEEDS_HANDLE, (paso_dataset dataset, double timeout_seconds, size_t *step),
         (dataset, timeout_seconds, step))
FUNCTION(end_step, NEEDS_HANDLE, (paso_dataset dataset), (dataset))
FUNCTION(abort_step, NEEDS_HANDLE, (paso_dataset dataset), (dataset))
FUNCTION(perform, NEEDS_HANDLE, (paso_dataset dataset), (dataset))
FUNCTION(flush, NEEDS_HANDLE, (paso_dataset dataset), (dataset))
FUNCTION(sync, NEEDS_HANDLE, (paso_dataset dataset), (dataset))
FUNCTION(define, NEEDS_HANDLE, (paso_dataset writer, const paso_variable_info *info, paso_variable *variable),
         (writer, info, variable))
FUNCTION(undefine, NEEDS_HANDLE, (paso_variable variable), (variable))
FUNCTION(set_shape, NEEDS_HANDLE, (paso_variable variable, size_t axes, const size_t *shape), (variable, axes, shape))
FUNCTION(compress, NEEDS_HANDLE,
         (paso_variable variable, const char *operator_name, const paso_parameter *parameters, size_t parameter_count),
         (variable, operator_name, parameters, parameter_count))
FUNCTION(inquire, NEEDS_HANDLE, (paso_dataset reader, const char *name, paso_variable *variable),
         (reader, name, variable))
FUNCTION(memory_of, NEEDS_NOTHING, (const void *pointer, paso_memory *memory), (pointer, memory))
FUNCTION(is_only_on_device, NEEDS_NOTHING, (const void *pointer, int *answer), (pointer, answer))
FUNCTION(put, NEEDS_HANDLE, (paso_variable variable, const paso_selection *selection, const void *data, size_t size),
         (variable, selection, data, size))
FUNCTION(span, NEEDS_HANDLE, (paso_variable variable, const paso_selection *selection, void **data, size_t *size),
         (variable, selection, data, size))
FUNCTION(get, NEEDS_HANDLE, (paso_variable variable, const paso_selection *selection, void *data, size_t size),
         (variable, selection, data, size))
FUNCTION(get_strings, NEEDS_HANDLE,
         (paso_variable variable, const paso_selection *selection, const char ***strings, size_t *count),
         (variable, selection, strings, count))
FUNCTION(describe, NEEDS_HANDLE, (paso_variable variable, const paso_selection *selection, paso_variable_info *info),
         (variable, selection, info))
FUNCTION(variables, NEEDS_HANDLE,
         (paso_dataset reader, const paso_selection *selection, paso_variable_info **variables, size_t *count),
         (reader, selection, variables, count))
FUNCTION(summaries, NEEDS_HANDLE,
         (paso_dataset reader, const paso_selection *selection, paso_summary **summaries, size_t *count),
         (reader, selection, summaries, count))
FUNCTION(steps, NEEDS_HANDLE, (paso_variable variable, size_t **steps, size_t *count), (variable, steps, count))
FUNCTION(survey, NEEDS_HANDLE, (paso_dataset reader), (reader))
FUNCTION(periods, NEEDS_HANDLE, (paso_variable variable, paso_period **periods, size_t *count), (variable, periods, count))
FUNCTION(min_max, NEEDS_HANDLE, (paso_variable variable, const paso_selection *selection, paso_bounds *bounds),
         (variable, selection, bounds))
FUNCTION(blocks, NEEDS_HANDLE,
         (paso_variable variable, const paso_selection *selection, paso_block **blocks, size_t *count),
         (variable, selection, blocks, count))
FUNCTION(describe_steps, NEEDS_HANDLE,
         (paso_variable variable, const paso_selection *selection, paso_detail detail, paso_step_info **steps,
          size_t *count),
         (variable, selection, detail, steps, count))
FUNCTION(set_attributes, NEEDS_HANDLE, (paso_dataset writer, const paso_attribute *attributes, size_t count),
         (writer, attributes, count))
FUNCTION(end_step_with, NEEDS_HANDLE, (paso_dataset writer, const paso_attribute *attributes, size_t count),
         (writer, attributes, count))
FUNCTION(attributes, NEEDS_HANDLE,
         (paso_dataset reader, const paso_selection *selection, size_t since, paso_attribute **attributes, size_t *count),
         (reader, selection, since, attributes, count))
FUNCTION(read_config, NEEDS_NOTHING, (const char *path, paso_config **config), (path, config))
