package engine

import (
	"github.com/paso/paso/engine/internal/config"
	"github.com/paso/paso/variable/operator"
)

// ConfigListing is what a config file says. Names and values are as written, and have not been checked.
type ConfigListing struct {
	IOs []ConfigIO
	// Operators has those that the file defines under a name.
	Operators map[string]operator.Operator
	// Warnings tell what was passed over outside the entries of IOs.
	Warnings []string
}

// ConfigIO is what a config file says of one IO.
type ConfigIO struct {
	Name       string
	Engine     string // "" if it names none
	Parameters map[string]string
	Transports []ConfigTransport
	Operations []ConfigOperation
	// Warnings tell what was passed over in its entry. They are for a program that uses the IO.
	Warnings []string
}

// ConfigTransport is a way to reach storage, such as "File".
type ConfigTransport struct {
	Type       string
	Parameters map[string]string
}

// ConfigOperation gives a variable an operator. One that the file has named comes with its parameters.
type ConfigOperation struct {
	Variable string
	Operator operator.Operator
}

// ListConfig reads a config file for a caller that applies it by itself, to a [Lenient] IO.
// It takes the files that ADIOS2 does, and logs nothing. Most programs want [LoadConfig].
func ListConfig(path string) (ConfigListing, error) {
	file, err := config.Load(path)
	if err != nil {
		return ConfigListing{}, err
	}
	listing := ConfigListing{Operators: map[string]operator.Operator{}, Warnings: file.GeneralRemarks()}
	for name, choice := range file.Operators {
		listing.Operators[name] = choice.Operator()
	}
	for _, entry := range file.IOs {
		listing.IOs = append(listing.IOs, listIO(file, entry))
	}
	return listing, nil
}

func listIO(file *config.File, entry *config.IO) ConfigIO {
	io := ConfigIO{
		Name:       entry.Name,
		Engine:     entry.Engine.Type,
		Parameters: entry.Engine.Values(),
		Warnings:   file.RemarksOn(entry),
	}
	for _, transport := range entry.Transports {
		io.Transports = append(io.Transports, ConfigTransport{transport.Type, transport.Values()})
	}
	for _, v := range entry.Variables {
		for _, operation := range v.Operations {
			io.Operations = append(io.Operations, ConfigOperation{v.Name, operation.Operator()})
		}
	}
	return io
}
