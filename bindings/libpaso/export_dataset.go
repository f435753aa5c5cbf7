//go:build linux

package main

// #include "failure.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/paso/paso/engine"
)

// paso_go_load has nothing left to do: the loader has started the engine in order to call it.
//
//export paso_go_load
func paso_go_load() *C.paso_failure { return nil }

//export paso_go_open
func paso_go_open(path *C.char, mode C.paso_mode, options *C.paso_options, opened *C.paso_dataset) (failure *C.paso_failure) {
	defer catch(&failure)
	if opened == nil {
		return failureOf(isNull("the place for the dataset's handle"))
	}
	*opened = 0
	name, err := textAt("the dataset's path", path)
	if err != nil {
		return failureOf(err)
	}
	if mode < C.PASO_WRITE || mode > C.PASO_READ_RANDOM_ACCESS {
		return failureOf(invalid("%s: %d is no paso_mode", engine.Redact(name), int32(mode)))
	}
	s, err := settingsAt(options)
	if err != nil {
		return failureOf(fmt.Errorf("%s: %w", engine.Redact(name), err))
	}
	h, err := open(name, engine.Mode(mode), &s)
	*opened = C.paso_dataset(h)
	return failureOf(err)
}

func settingsAt(options *C.paso_options) (s settings, err error) {
	if options == nil {
		return s, nil
	}
	s.engine = C.GoString(options.engine)
	s.columnMajor = options.column_major != 0
	s.lenient = options.lenient != 0
	s.parameters, err = parametersAt(options.parameters, options.parameter_count)
	if err != nil {
		return s, err
	}
	s.comm, err = joinRanks(options.ranks)
	return s, err
}

func parametersAt(first *C.paso_parameter, count C.size_t) ([]parameter, error) {
	list, err := listAt("parameters", first, count)
	if err != nil {
		return nil, err
	}
	var parameters []parameter
	for i, p := range list {
		if p.name == nil || p.value == nil {
			return nil, invalid("the name or the value of parameter %d is NULL", i)
		}
		parameters = append(parameters, parameter{name: C.GoString(p.name), value: C.GoString(p.value)})
	}
	return parameters, nil
}

//export paso_go_close
func paso_go_close(h C.paso_dataset) (failure *C.paso_failure) {
	defer catch(&failure)
	return failureOf(closeDataset(handle(h), (*engine.Engine).Close))
}

//export paso_go_abandon
func paso_go_abandon(h C.paso_dataset) (failure *C.paso_failure) {
	defer catch(&failure)
	return failureOf(closeDataset(handle(h), (*engine.Engine).Abandon))
}

//export paso_go_close_alone
func paso_go_close_alone(h C.paso_dataset) (failure *C.paso_failure) {
	defer catch(&failure)
	return failureOf(closeDataset(handle(h), (*engine.Engine).CloseAlone))
}

//export paso_go_describe_dataset
func paso_go_describe_dataset(h C.paso_dataset, info *C.paso_dataset_info) (failure *C.paso_failure) {
	defer catch(&failure)
	d, err := shareDataset(handle(h))
	if err != nil {
		return failureOf(err)
	}
	defer d.unshare()
	if info == nil {
		return failureOf(d.named(isNull("the place for the description")))
	}
	found := d.engine.Dataset()
	*info = C.paso_dataset_info{
		steps:        C.size_t(d.engine.NumSteps()),
		current_step: C.int64_t(d.engine.CurrentStep()),
		column_major: flag(found.ColumnMajor),
		unfinished:   flag(found.Unfinished),
	}
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&info.format)), len(info.format)-1), found.Format)
	return nil
}

//export paso_go_check
func paso_go_check(reader C.paso_dataset) *C.paso_failure {
	return withDataset(reader, func(d *dataset) error { return d.engine.WithContext(callContext()).Damage() })
}

//export paso_go_begin_step
func paso_go_begin_step(h C.paso_dataset, timeoutSeconds C.double, step *C.size_t) (failure *C.paso_failure) {
	defer catch(&failure)
	d, err := holdDataset(handle(h))
	if err != nil {
		return failureOf(err)
	}
	defer d.release()
	err = d.beginStep(float64(timeoutSeconds))
	if err == nil && step != nil {
		*step = C.size_t(d.engine.CurrentStep())
	}
	return failureOf(err)
}

//export paso_go_end_step
func paso_go_end_step(h C.paso_dataset) *C.paso_failure { return callAlone(h, (*dataset).endStep) }

//export paso_go_abort_step
func paso_go_abort_step(h C.paso_dataset) *C.paso_failure { return callAlone(h, (*dataset).abortStep) }

//export paso_go_perform
func paso_go_perform(h C.paso_dataset) *C.paso_failure { return callAlone(h, (*dataset).perform) }

//export paso_go_flush
func paso_go_flush(h C.paso_dataset) *C.paso_failure { return callAlone(h, (*dataset).flush) }

//export paso_go_sync
func paso_go_sync(h C.paso_dataset) *C.paso_failure { return callAlone(h, (*dataset).sync) }

// callAlone is the whole of an export that takes just a dataset, and shares it with no other call.
func callAlone(h C.paso_dataset, call func(*dataset) error) (failure *C.paso_failure) {
	defer catch(&failure)
	d, err := holdDataset(handle(h))
	if err != nil {
		return failureOf(err)
	}
	defer d.release()
	return failureOf(call(d))
}
