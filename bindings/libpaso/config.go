//go:build linux

package main

// #include "failure.h"
import "C"

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable/operator"
)

//export paso_go_read_config
func paso_go_read_config(path *C.char, config **C.paso_config) (failure *C.paso_failure) {
	defer catch(&failure)
	return failureOf(readConfig(path, config))
}

func readConfig(cPath *C.char, config **C.paso_config) error {
	if config == nil {
		return isNull("the place for the config")
	}
	setPointer(config, nil)
	path, err := textAt("the config file's path", cPath)
	if err != nil {
		return err
	}
	listing, err := engine.ListConfig(path)
	if err != nil {
		return err
	}
	r, err := newResult(configSize(&listing))
	if err != nil {
		return err
	}
	r.config(&listing)
	setPointer(config, r.start)
	return nil
}

func configSize(listing *engine.ConfigListing) int {
	size := listSize[C.paso_config](1) + textsSize(listing.Warnings)
	size += listSize[C.paso_io_config](len(listing.IOs))
	for i := range listing.IOs {
		size += ioConfigSize(&listing.IOs[i])
	}
	size += listSize[C.paso_named_operator](len(listing.Operators))
	for name, op := range listing.Operators {
		size += textSize(name) + operatorSize(op)
	}
	return size
}

func (r *result) config(listing *engine.ConfigListing) {
	config := &newList[C.paso_config](r, 1)[0]
	ios := newList[C.paso_io_config](r, len(listing.IOs))
	for i := range ios {
		ios[i] = r.ioConfig(&listing.IOs[i])
	}
	operators := newList[C.paso_named_operator](r, len(listing.Operators))
	for i, name := range slices.Sorted(maps.Keys(listing.Operators)) {
		op := listing.Operators[name]
		operators[i] = C.paso_named_operator{
			name:            r.text(name),
			operator_name:   r.text(op.Name),
			parameters:      r.parameters(op.Parameters),
			parameter_count: C.size_t(len(op.Parameters)),
		}
	}
	*config = C.paso_config{
		ios:            unsafe.SliceData(ios),
		io_count:       C.size_t(len(ios)),
		operators:      unsafe.SliceData(operators),
		operator_count: C.size_t(len(operators)),
		warnings:       r.texts(listing.Warnings),
		warning_count:  C.size_t(len(listing.Warnings)),
	}
}

func ioConfigSize(io *engine.ConfigIO) int {
	size := textSize(io.Name) + textSize(io.Engine) + parametersSize(io.Parameters) + textsSize(io.Warnings)
	size += listSize[C.paso_operation](len(io.Operations))
	for _, operation := range io.Operations {
		size += textSize(operation.Variable) + operatorSize(operation.Operator)
	}
	size += listSize[C.paso_transport](len(io.Transports))
	for _, transport := range io.Transports {
		size += textSize(transport.Type) + parametersSize(transport.Parameters)
	}
	return size
}

func (r *result) ioConfig(io *engine.ConfigIO) C.paso_io_config {
	config := C.paso_io_config{
		name:            r.text(io.Name),
		parameters:      r.parameters(io.Parameters),
		parameter_count: C.size_t(len(io.Parameters)),
		operations:      r.operations(io.Operations),
		operation_count: C.size_t(len(io.Operations)),
		transports:      r.transports(io.Transports),
		transport_count: C.size_t(len(io.Transports)),
		warnings:        r.texts(io.Warnings),
		warning_count:   C.size_t(len(io.Warnings)),
	}
	if io.Engine != "" {
		config.engine = r.text(io.Engine)
	}
	return config
}

func (r *result) operations(operations []engine.ConfigOperation) *C.paso_operation {
	list := newList[C.paso_operation](r, len(operations))
	for i, operation := range operations {
		list[i] = C.paso_operation{
			variable:        r.text(operation.Variable),
			operator_name:   r.text(operation.Operator.Name),
			parameters:      r.parameters(operation.Operator.Parameters),
			parameter_count: C.size_t(len(operation.Operator.Parameters)),
		}
	}
	return unsafe.SliceData(list)
}

func (r *result) transports(transports []engine.ConfigTransport) *C.paso_transport {
	list := newList[C.paso_transport](r, len(transports))
	for i, transport := range transports {
		list[i] = C.paso_transport{
			_type:           r.text(transport.Type),
			parameters:      r.parameters(transport.Parameters),
			parameter_count: C.size_t(len(transport.Parameters)),
		}
	}
	return unsafe.SliceData(list)
}

func operatorSize(op operator.Operator) int { return textSize(op.Name) + parametersSize(op.Parameters) }

func parametersSize(parameters map[string]string) int {
	size := listSize[C.paso_parameter](len(parameters))
	for name, value := range parameters {
		size += textSize(name) + textSize(value)
	}
	return size
}

func (r *result) parameters(parameters map[string]string) *C.paso_parameter {
	list := newList[C.paso_parameter](r, len(parameters))
	for i, name := range slices.Sorted(maps.Keys(parameters)) {
		list[i] = C.paso_parameter{name: r.text(name), value: r.text(parameters[name])}
	}
	return unsafe.SliceData(list)
}
