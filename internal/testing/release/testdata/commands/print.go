package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func printAPIOfCommand(command *cobra.Command) {
	fmt.Printf("command %s\n", command.CommandPath())
	for _, alias := range command.Aliases {
		fmt.Printf("command %s: alias %s\n", command.CommandPath(), alias)
	}
	printAPIOfFlags(command.CommandPath(), command.LocalFlags())
	for _, sub := range command.Commands() {
		printAPIOfCommand(sub)
	}
}

func printAPIOfFlags(command string, flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		value := flag.DefValue
		if value == os.TempDir() {
			value = "$TMPDIR"
		}
		fmt.Printf("command %s: --%s %s = %q\n", command, flag.Name, flag.Value.Type(), value)
		if flag.Shorthand != "" {
			fmt.Printf("command %s: -%s is --%s\n", command, flag.Shorthand, flag.Name)
		}
	})
}
